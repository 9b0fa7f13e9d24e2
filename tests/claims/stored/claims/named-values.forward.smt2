; format: "posverify-proof/1"
; claim: "named values"
; premise: "P(\"dose (mg)\"=low, Z) = 0 and P(\"dose (mg)\"=high, Z) = 0"
; conclusion: "P(Z) = 0"
; graph: null
; domains: {"dose (mg)": ["low", "high"]}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DZ_0 0)
(declare-sort Ddosemg_1 0)
(declare-fun cdosemg_1_low_0 () Ddosemg_1)
(declare-fun cdosemg_1_high_1 () Ddosemg_1)
(assert (distinct cdosemg_1_low_0 cdosemg_1_high_1))
(assert (forall ((xdosemg_1 Ddosemg_1)) (or (= xdosemg_1 cdosemg_1_low_0) (= xdosemg_1 cdosemg_1_high_1))))
; Which cells are possible. At least one is.
(declare-fun support (DZ_0 Ddosemg_1) Bool)
(assert (exists ((xZ_0 DZ_0) (xdosemg_1 Ddosemg_1)) (support xZ_0 xdosemg_1)))
(declare-const xZ_0 DZ_0)
(declare-fun P_Z_0_dosemg_1 (DZ_0 Ddosemg_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xdosemg_1 Ddosemg_1)) (=> (support xZ_0 xdosemg_1) (P_Z_0_dosemg_1 xZ_0 xdosemg_1))))
(assert (forall ((xZ_0 DZ_0) (xdosemg_1 Ddosemg_1)) (! (=> (P_Z_0_dosemg_1 xZ_0 xdosemg_1) (support xZ_0 xdosemg_1)) :pattern ((P_Z_0_dosemg_1 xZ_0 xdosemg_1)))))
(declare-fun P_Z_0 (DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (=> (exists ((xdosemg_1 Ddosemg_1)) (support xZ_0 xdosemg_1)) (P_Z_0 xZ_0))))
(assert (forall ((xZ_0 DZ_0)) (! (=> (P_Z_0 xZ_0) (exists ((xdosemg_1 Ddosemg_1)) (support xZ_0 xdosemg_1))) :pattern ((P_Z_0 xZ_0)))))
(assert (forall ((xZ_0 DZ_0) (xdosemg_1 Ddosemg_1)) (=> (P_Z_0_dosemg_1 xZ_0 xdosemg_1) (P_Z_0 xZ_0))))
(assert (and (and (not (P_Z_0_dosemg_1 xZ_0 cdosemg_1_low_0)) (not (P_Z_0_dosemg_1 xZ_0 cdosemg_1_high_1))) (P_Z_0 xZ_0)))
(check-sat)
