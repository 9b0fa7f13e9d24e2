; format: "posverify-proof/1"
; claim: "Differ: on the chain the derivation of identify is weaker"
; premise: "P(X) > 0"
; conclusion: "forall A: P(Y | A) = 0 or P(A | X) = 0 or (P(A) > 0 and P(X) > 0)"
; graph: "A -> Y; X -> A"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DA_1 0)
(declare-sort DY_2 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canX_0 (DX_0) Bool)
(assert (exists ((xX_0 DX_0)) (canX_0 xX_0)))
(declare-fun canA_1 (DA_1 DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (exists ((xA_1 DA_1)) (canA_1 xA_1 xX_0))))
(declare-fun canY_2 (DY_2 DA_1) Bool)
(assert (forall ((xA_1 DA_1)) (exists ((xY_2 DY_2)) (canY_2 xY_2 xA_1))))
(declare-const xX_0 DX_0)
(declare-const xY_2 DY_2)
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (canX_0 xX_0) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (canX_0 xX_0)) :pattern ((P_X_0 xX_0)))))
(declare-fun P_A_1_Y_2 (DA_1 DY_2) Bool)
(assert (forall ((xA_1 DA_1) (xY_2 DY_2)) (=> (exists ((xX_0 DX_0)) (and (canX_0 xX_0) (canA_1 xA_1 xX_0) (canY_2 xY_2 xA_1))) (P_A_1_Y_2 xA_1 xY_2))))
(assert (forall ((xA_1 DA_1) (xY_2 DY_2)) (! (=> (P_A_1_Y_2 xA_1 xY_2) (exists ((xX_0 DX_0)) (and (canX_0 xX_0) (canA_1 xA_1 xX_0) (canY_2 xY_2 xA_1)))) :pattern ((P_A_1_Y_2 xA_1 xY_2)))))
(declare-fun P_A_1 (DA_1) Bool)
(assert (forall ((xA_1 DA_1)) (=> (exists ((xX_0 DX_0)) (and (canX_0 xX_0) (canA_1 xA_1 xX_0))) (P_A_1 xA_1))))
(assert (forall ((xA_1 DA_1)) (! (=> (P_A_1 xA_1) (exists ((xX_0 DX_0)) (and (canX_0 xX_0) (canA_1 xA_1 xX_0)))) :pattern ((P_A_1 xA_1)))))
(declare-fun P_X_0_A_1 (DX_0 DA_1) Bool)
(assert (forall ((xX_0 DX_0) (xA_1 DA_1)) (=> (and (canX_0 xX_0) (canA_1 xA_1 xX_0)) (P_X_0_A_1 xX_0 xA_1))))
(assert (forall ((xX_0 DX_0) (xA_1 DA_1)) (! (=> (P_X_0_A_1 xX_0 xA_1) (and (canX_0 xX_0) (canA_1 xA_1 xX_0))) :pattern ((P_X_0_A_1 xX_0 xA_1)))))
(assert (forall ((xA_1 DA_1) (xY_2 DY_2)) (=> (P_A_1_Y_2 xA_1 xY_2) (P_A_1 xA_1))))
(assert (forall ((xX_0 DX_0) (xA_1 DA_1)) (=> (P_X_0_A_1 xX_0 xA_1) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0) (xA_1 DA_1)) (=> (P_X_0_A_1 xX_0 xA_1) (P_A_1 xA_1))))
(assert (and (P_X_0 xX_0) (not (forall ((xA_1 DA_1)) (or (and (not (P_A_1_Y_2 xA_1 xY_2)) (P_A_1 xA_1)) (and (not (P_X_0_A_1 xX_0 xA_1)) (P_X_0 xX_0)) (and (P_A_1 xA_1) (P_X_0 xX_0)))))))
(check-sat)
