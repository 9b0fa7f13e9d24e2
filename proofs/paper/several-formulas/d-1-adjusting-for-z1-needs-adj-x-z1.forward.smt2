; format: "posverify-proof/1"
; claim: "D.1 adjusting for Z1 needs adj(X; Z1)"
; premise: "Sum[Z1](P(Y | X, Z1) * P(Z1)) >= 0"
; conclusion: "adj(X; Z1)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DY_1 0)
(declare-sort DZ1_2 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DY_1 DZ1_2) Bool)
(assert (exists ((xX_0 DX_0) (xY_1 DY_1) (xZ1_2 DZ1_2)) (support xX_0 xY_1 xZ1_2)))
(declare-const xX_0 DX_0)
(declare-const xY_1 DY_1)
(declare-fun P_X_0_Y_1_Z1_2 (DX_0 DY_1 DZ1_2) Bool)
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ1_2 DZ1_2)) (=> (support xX_0 xY_1 xZ1_2) (P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ1_2 DZ1_2)) (! (=> (P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2) (support xX_0 xY_1 xZ1_2)) :pattern ((P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2)))))
(declare-fun P_X_0_Z1_2 (DX_0 DZ1_2) Bool)
(assert (forall ((xX_0 DX_0) (xZ1_2 DZ1_2)) (=> (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ1_2)) (P_X_0_Z1_2 xX_0 xZ1_2))))
(assert (forall ((xX_0 DX_0) (xZ1_2 DZ1_2)) (! (=> (P_X_0_Z1_2 xX_0 xZ1_2) (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ1_2))) :pattern ((P_X_0_Z1_2 xX_0 xZ1_2)))))
(declare-fun P_Z1_2 (DZ1_2) Bool)
(assert (forall ((xZ1_2 DZ1_2)) (=> (exists ((xX_0 DX_0) (xY_1 DY_1)) (support xX_0 xY_1 xZ1_2)) (P_Z1_2 xZ1_2))))
(assert (forall ((xZ1_2 DZ1_2)) (! (=> (P_Z1_2 xZ1_2) (exists ((xX_0 DX_0) (xY_1 DY_1)) (support xX_0 xY_1 xZ1_2))) :pattern ((P_Z1_2 xZ1_2)))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ1_2 DZ1_2)) (=> (P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2) (P_X_0_Z1_2 xX_0 xZ1_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ1_2 DZ1_2)) (=> (P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2) (P_Z1_2 xZ1_2))))
(assert (forall ((xX_0 DX_0) (xZ1_2 DZ1_2)) (=> (P_X_0_Z1_2 xX_0 xZ1_2) (P_Z1_2 xZ1_2))))
(assert (and (forall ((xZ1_2 DZ1_2)) (or (or (and (not (P_X_0_Y_1_Z1_2 xX_0 xY_1 xZ1_2)) (P_X_0_Z1_2 xX_0 xZ1_2)) (not (P_Z1_2 xZ1_2))) (P_X_0_Z1_2 xX_0 xZ1_2))) (not (forall ((xZ1_2 DZ1_2)) (or (not (P_Z1_2 xZ1_2)) (P_X_0_Z1_2 xX_0 xZ1_2))))))
(check-sat)
