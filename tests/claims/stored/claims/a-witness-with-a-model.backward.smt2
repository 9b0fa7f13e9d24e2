; format: "posverify-proof/1"
; claim: "a witness with a model"
; premise: "adj(X; Z1)"
; conclusion: "adj(X; Z2)"
; graph: "X -> Y; Z1 -> X; Z1 -> Z2; Z2 -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DZ1_0 0)
(declare-sort DX_1 0)
(declare-sort DZ2_2 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canZ1_0 (DZ1_0) Bool)
(assert (exists ((xZ1_0 DZ1_0)) (canZ1_0 xZ1_0)))
(declare-fun canX_1 (DX_1 DZ1_0) Bool)
(assert (forall ((xZ1_0 DZ1_0)) (exists ((xX_1 DX_1)) (canX_1 xX_1 xZ1_0))))
(declare-fun canZ2_2 (DZ2_2 DZ1_0) Bool)
(assert (forall ((xZ1_0 DZ1_0)) (exists ((xZ2_2 DZ2_2)) (canZ2_2 xZ2_2 xZ1_0))))
(declare-const xX_1 DX_1)
(declare-fun P_Z1_0 (DZ1_0) Bool)
(assert (forall ((xZ1_0 DZ1_0)) (=> (canZ1_0 xZ1_0) (P_Z1_0 xZ1_0))))
(assert (forall ((xZ1_0 DZ1_0)) (! (=> (P_Z1_0 xZ1_0) (canZ1_0 xZ1_0)) :pattern ((P_Z1_0 xZ1_0)))))
(declare-fun P_Z1_0_X_1 (DZ1_0 DX_1) Bool)
(assert (forall ((xZ1_0 DZ1_0) (xX_1 DX_1)) (=> (and (canZ1_0 xZ1_0) (canX_1 xX_1 xZ1_0)) (P_Z1_0_X_1 xZ1_0 xX_1))))
(assert (forall ((xZ1_0 DZ1_0) (xX_1 DX_1)) (! (=> (P_Z1_0_X_1 xZ1_0 xX_1) (and (canZ1_0 xZ1_0) (canX_1 xX_1 xZ1_0))) :pattern ((P_Z1_0_X_1 xZ1_0 xX_1)))))
(declare-fun P_Z2_2 (DZ2_2) Bool)
(assert (forall ((xZ2_2 DZ2_2)) (=> (exists ((xZ1_0 DZ1_0)) (and (canZ1_0 xZ1_0) (canZ2_2 xZ2_2 xZ1_0))) (P_Z2_2 xZ2_2))))
(assert (forall ((xZ2_2 DZ2_2)) (! (=> (P_Z2_2 xZ2_2) (exists ((xZ1_0 DZ1_0)) (and (canZ1_0 xZ1_0) (canZ2_2 xZ2_2 xZ1_0)))) :pattern ((P_Z2_2 xZ2_2)))))
(declare-fun P_X_1_Z2_2 (DX_1 DZ2_2) Bool)
(assert (forall ((xX_1 DX_1) (xZ2_2 DZ2_2)) (=> (exists ((xZ1_0 DZ1_0)) (and (canZ1_0 xZ1_0) (canX_1 xX_1 xZ1_0) (canZ2_2 xZ2_2 xZ1_0))) (P_X_1_Z2_2 xX_1 xZ2_2))))
(assert (forall ((xX_1 DX_1) (xZ2_2 DZ2_2)) (! (=> (P_X_1_Z2_2 xX_1 xZ2_2) (exists ((xZ1_0 DZ1_0)) (and (canZ1_0 xZ1_0) (canX_1 xX_1 xZ1_0) (canZ2_2 xZ2_2 xZ1_0)))) :pattern ((P_X_1_Z2_2 xX_1 xZ2_2)))))
(assert (forall ((xZ1_0 DZ1_0) (xX_1 DX_1)) (=> (P_Z1_0_X_1 xZ1_0 xX_1) (P_Z1_0 xZ1_0))))
(assert (forall ((xX_1 DX_1) (xZ2_2 DZ2_2)) (=> (P_X_1_Z2_2 xX_1 xZ2_2) (P_Z2_2 xZ2_2))))
(assert (and (forall ((xZ1_0 DZ1_0)) (or (not (P_Z1_0 xZ1_0)) (P_Z1_0_X_1 xZ1_0 xX_1))) (not (forall ((xZ2_2 DZ2_2)) (or (not (P_Z2_2 xZ2_2)) (P_X_1_Z2_2 xX_1 xZ2_2))))))
(check-sat)
