; format: "posverify-proof/1"
; claim: "thresholds"
; premise: "P(X, Z) >= 0.05 and P(X) - P(Z) != 0.5 and P(X | Z) < 1"
; conclusion: "P(X | Z) >= 0.05"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UFLRA)
(declare-sort DX_0 0)
(declare-sort DZ_1 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DZ_1) Bool)
(assert (exists ((xX_0 DX_0) (xZ_1 DZ_1)) (support xX_0 xZ_1)))
(declare-const xX_0 DX_0)
(declare-const xZ_1 DZ_1)
(declare-fun value0 (DX_0 DZ_1) Real)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (and (> (value0 xX_0 xZ_1) 0.0) (<= (value0 xX_0 xZ_1) 1.0))))
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (support xX_0 xZ_1) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (support xX_0 xZ_1)) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(declare-fun value1 (DX_0 DZ_1) Real)
(declare-fun defined1 (DX_0 DZ_1) Bool)
(declare-fun P_Z_1 (DZ_1) Bool)
(assert (forall ((xZ_1 DZ_1)) (=> (exists ((xX_0 DX_0)) (support xX_0 xZ_1)) (P_Z_1 xZ_1))))
(assert (forall ((xZ_1 DZ_1)) (! (=> (P_Z_1 xZ_1) (exists ((xX_0 DX_0)) (support xX_0 xZ_1))) :pattern ((P_Z_1 xZ_1)))))
(declare-fun value2 (DX_0 DZ_1) Real)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (and (> (value2 xX_0 xZ_1) 0.0) (<= (value2 xX_0 xZ_1) 1.0))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (<= (value0 xX_0 xZ_1) (value2 xX_0 xZ_1)))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_Z_1 xZ_1))))
(assert (and (and (and (P_X_0_Z_1 xX_0 xZ_1) (>= (value0 xX_0 xZ_1) (/ 1.0 20.0))) (and (defined1 xX_0 xZ_1) (not (= (value1 xX_0 xZ_1) (/ 1.0 2.0)))) (and (P_Z_1 xZ_1) (not (forall ((xX_0_1 DX_0)) (or (not (P_X_0_Z_1 xX_0_1 xZ_1)) (and (= xX_0 xX_0_1) (P_X_0_Z_1 xX_0 xZ_1))))))) (not (and (and (P_X_0_Z_1 xX_0 xZ_1) (P_Z_1 xZ_1)) (>= (value2 xX_0 xZ_1) (/ 1.0 20.0))))))
(check-sat)
