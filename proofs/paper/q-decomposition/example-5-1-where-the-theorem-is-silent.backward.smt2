; format: "posverify-proof/1"
; claim: "Example 5.1 where the theorem is silent"
; premise: "P(X, Z) = 0 and P(X) > 0"
; conclusion: "not (P(X, Z) > 0 or ((P(X, Z, Y) = 0 and P(X, Z) > 0) or P(X) = 0))"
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
(declare-const xZ_2 DZ_2)
(declare-fun P_X_0_Z_2 (DX_0 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2)) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (! (=> (P_X_0_Z_2 xX_0 xZ_2) (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2))) :pattern ((P_X_0_Z_2 xX_0 xZ_2)))))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2))) :pattern ((P_X_0 xX_0)))))
(declare-fun P_X_0_Y_1_Z_2 (DX_0 DY_1 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (support xX_0 xY_1 xZ_2) (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (! (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (support xX_0 xY_1 xZ_2)) :pattern ((P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2)))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (P_X_0_Z_2 xX_0 xZ_2) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_X_0 xX_0))))
(assert (and (and (not (P_X_0_Z_2 xX_0 xZ_2)) (P_X_0 xX_0)) (or (P_X_0_Z_2 xX_0 xZ_2) (or (and (not (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2)) (P_X_0_Z_2 xX_0 xZ_2)) (not (P_X_0 xX_0))))))
(check-sat)
