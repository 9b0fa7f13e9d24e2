; format: "posverify-proof/1"
; claim: "7.1 weighting is always defined"
; premise: "true"
; conclusion: "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z))) >= 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DY_1 0)
(declare-sort DZ_2 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DY_1 DZ_2) Bool)
(assert (exists ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2)))
(declare-const xX_0 DX_0)
(declare-const xY_1 DY_1)
(declare-fun P_X_0_Y_1_Z_2 (DX_0 DY_1 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (support xX_0 xY_1 xZ_2) (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (! (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (support xX_0 xY_1 xZ_2)) :pattern ((P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2)))))
(declare-fun P_Z_2 (DZ_2) Bool)
(assert (forall ((xZ_2 DZ_2)) (=> (exists ((xX_0 DX_0) (xY_1 DY_1)) (support xX_0 xY_1 xZ_2)) (P_Z_2 xZ_2))))
(assert (forall ((xZ_2 DZ_2)) (! (=> (P_Z_2 xZ_2) (exists ((xX_0 DX_0) (xY_1 DY_1)) (support xX_0 xY_1 xZ_2))) :pattern ((P_Z_2 xZ_2)))))
(declare-fun P_X_0_Z_2 (DX_0 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2)) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (! (=> (P_X_0_Z_2 xX_0 xZ_2) (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2))) :pattern ((P_X_0_Z_2 xX_0 xZ_2)))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_Z_2 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (P_X_0_Z_2 xX_0 xZ_2) (P_Z_2 xZ_2))))
(assert (not (forall ((xZ_2 DZ_2)) (or (or (not (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2)) (and (not (P_Z_2 xZ_2)) (P_X_0_Z_2 xX_0 xZ_2))) (P_X_0_Z_2 xX_0 xZ_2)))))
(check-sat)
