; format: "posverify-proof/1"
; claim: "Eq. 15 needs one R for both parts"
; premise: "exists R: adj(R; W) and P(X, R) > 0"
; conclusion: "(exists R: adj(R; W)) and (exists R: P(X, R) > 0)"
; graph: "X [exposure]; Y [outcome]; R -> X; W -> R; X -> Y; W <-> X; W <-> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DW_0 0)
(declare-sort DR_1 0)
(declare-sort DX_2 0)
(declare-sort DU1_3 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canW_0 (DW_0 DU1_3) Bool)
(assert (forall ((xU1_3 DU1_3)) (exists ((xW_0 DW_0)) (canW_0 xW_0 xU1_3))))
(declare-fun canR_1 (DR_1 DW_0) Bool)
(assert (forall ((xW_0 DW_0)) (exists ((xR_1 DR_1)) (canR_1 xR_1 xW_0))))
(declare-fun canX_2 (DX_2 DR_1 DU1_3) Bool)
(assert (forall ((xR_1 DR_1) (xU1_3 DU1_3)) (exists ((xX_2 DX_2)) (canX_2 xX_2 xR_1 xU1_3))))
(declare-const xX_2 DX_2)
(declare-fun P_W_0 (DW_0) Bool)
(assert (forall ((xW_0 DW_0)) (=> (exists ((xU1_3 DU1_3)) (canW_0 xW_0 xU1_3)) (P_W_0 xW_0))))
(assert (forall ((xW_0 DW_0)) (! (=> (P_W_0 xW_0) (exists ((xU1_3 DU1_3)) (canW_0 xW_0 xU1_3))) :pattern ((P_W_0 xW_0)))))
(declare-fun P_W_0_R_1 (DW_0 DR_1) Bool)
(assert (forall ((xW_0 DW_0) (xR_1 DR_1)) (=> (exists ((xU1_3 DU1_3)) (and (canW_0 xW_0 xU1_3) (canR_1 xR_1 xW_0))) (P_W_0_R_1 xW_0 xR_1))))
(assert (forall ((xW_0 DW_0) (xR_1 DR_1)) (! (=> (P_W_0_R_1 xW_0 xR_1) (exists ((xU1_3 DU1_3)) (and (canW_0 xW_0 xU1_3) (canR_1 xR_1 xW_0)))) :pattern ((P_W_0_R_1 xW_0 xR_1)))))
(declare-fun P_R_1_X_2 (DR_1 DX_2) Bool)
(assert (forall ((xR_1 DR_1) (xX_2 DX_2)) (=> (exists ((xW_0 DW_0) (xU1_3 DU1_3)) (and (canW_0 xW_0 xU1_3) (canR_1 xR_1 xW_0) (canX_2 xX_2 xR_1 xU1_3))) (P_R_1_X_2 xR_1 xX_2))))
(assert (forall ((xR_1 DR_1) (xX_2 DX_2)) (! (=> (P_R_1_X_2 xR_1 xX_2) (exists ((xW_0 DW_0) (xU1_3 DU1_3)) (and (canW_0 xW_0 xU1_3) (canR_1 xR_1 xW_0) (canX_2 xX_2 xR_1 xU1_3)))) :pattern ((P_R_1_X_2 xR_1 xX_2)))))
(assert (forall ((xW_0 DW_0) (xR_1 DR_1)) (=> (P_W_0_R_1 xW_0 xR_1) (P_W_0 xW_0))))
(assert (and (exists ((xR_1 DR_1)) (and (forall ((xW_0 DW_0)) (or (not (P_W_0 xW_0)) (P_W_0_R_1 xW_0 xR_1))) (P_R_1_X_2 xR_1 xX_2))) (not (and (exists ((xR_1 DR_1)) (forall ((xW_0 DW_0)) (or (not (P_W_0 xW_0)) (P_W_0_R_1 xW_0 xR_1)))) (exists ((xR_1 DR_1)) (P_R_1_X_2 xR_1 xX_2))))))
(check-sat)
