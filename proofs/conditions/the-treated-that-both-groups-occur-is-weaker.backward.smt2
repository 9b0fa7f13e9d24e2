; format: "posverify-proof/1"
; claim: "The treated: that both groups occur is weaker"
; premise: "P(X=1) > 0 and (forall Z: P(X=1, Z) = 0 or P(X=0, Z) > 0)"
; conclusion: "P(X=0) > 0 and P(X=1) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DZ_1 0)
(declare-fun cX_0_0_0 () DX_0)
(declare-fun cX_0_1_1 () DX_0)
(assert (distinct cX_0_0_0 cX_0_1_1))
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DZ_1) Bool)
(assert (exists ((xX_0 DX_0) (xZ_1 DZ_1)) (support xX_0 xZ_1)))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1))) :pattern ((P_X_0 xX_0)))))
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (support xX_0 xZ_1) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (support xX_0 xZ_1)) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_X_0 xX_0))))
(assert (and (and (P_X_0 cX_0_1_1) (forall ((xZ_1 DZ_1)) (or (not (P_X_0_Z_1 cX_0_1_1 xZ_1)) (P_X_0_Z_1 cX_0_0_0 xZ_1)))) (not (and (P_X_0 cX_0_0_0) (P_X_0 cX_0_1_1)))))
(check-sat)
