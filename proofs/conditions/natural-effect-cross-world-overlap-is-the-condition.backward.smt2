; format: "posverify-proof/1"
; claim: "Natural effect: cross-world overlap is the condition"
; premise: "adj(X=0; C) and (forall C, M: P(M, C, X=0) = 0 or P(X=1, C, M) > 0)"
; conclusion: "adj(X=0; C) and (forall C, M: P(C, X=0, M) = 0 or P(C, X=1, M) > 0)"
; graph: "C -> M; C -> X; C -> Y; M -> Y; X -> M; X -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DC_0 0)
(declare-sort DX_1 0)
(declare-sort DM_2 0)
(declare-fun cX_1_0_0 () DX_1)
(declare-fun cX_1_1_1 () DX_1)
(assert (distinct cX_1_0_0 cX_1_1_1))
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canC_0 (DC_0) Bool)
(assert (exists ((xC_0 DC_0)) (canC_0 xC_0)))
(declare-fun canX_1 (DX_1 DC_0) Bool)
(assert (forall ((xC_0 DC_0)) (exists ((xX_1 DX_1)) (canX_1 xX_1 xC_0))))
(declare-fun canM_2 (DM_2 DC_0 DX_1) Bool)
(assert (forall ((xC_0 DC_0) (xX_1 DX_1)) (exists ((xM_2 DM_2)) (canM_2 xM_2 xC_0 xX_1))))
(declare-fun P_C_0 (DC_0) Bool)
(assert (forall ((xC_0 DC_0)) (=> (canC_0 xC_0) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0)) (! (=> (P_C_0 xC_0) (canC_0 xC_0)) :pattern ((P_C_0 xC_0)))))
(declare-fun P_C_0_X_1 (DC_0 DX_1) Bool)
(assert (forall ((xC_0 DC_0) (xX_1 DX_1)) (=> (and (canC_0 xC_0) (canX_1 xX_1 xC_0)) (P_C_0_X_1 xC_0 xX_1))))
(assert (forall ((xC_0 DC_0) (xX_1 DX_1)) (! (=> (P_C_0_X_1 xC_0 xX_1) (and (canC_0 xC_0) (canX_1 xX_1 xC_0))) :pattern ((P_C_0_X_1 xC_0 xX_1)))))
(declare-fun P_C_0_X_1_M_2 (DC_0 DX_1 DM_2) Bool)
(assert (forall ((xC_0 DC_0) (xX_1 DX_1) (xM_2 DM_2)) (=> (and (canC_0 xC_0) (canX_1 xX_1 xC_0) (canM_2 xM_2 xC_0 xX_1)) (P_C_0_X_1_M_2 xC_0 xX_1 xM_2))))
(assert (forall ((xC_0 DC_0) (xX_1 DX_1) (xM_2 DM_2)) (! (=> (P_C_0_X_1_M_2 xC_0 xX_1 xM_2) (and (canC_0 xC_0) (canX_1 xX_1 xC_0) (canM_2 xM_2 xC_0 xX_1))) :pattern ((P_C_0_X_1_M_2 xC_0 xX_1 xM_2)))))
(define-fun part22 () Bool (and (forall ((xC_0 DC_0)) (or (not (P_C_0 xC_0)) (P_C_0_X_1 xC_0 cX_1_0_0))) (forall ((xC_0 DC_0) (xM_2 DM_2)) (or (not (P_C_0_X_1_M_2 xC_0 cX_1_0_0 xM_2)) (P_C_0_X_1_M_2 xC_0 cX_1_1_1 xM_2)))))
(assert (forall ((xC_0 DC_0) (xX_1 DX_1)) (=> (P_C_0_X_1 xC_0 xX_1) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0) (xX_1 DX_1) (xM_2 DM_2)) (=> (P_C_0_X_1_M_2 xC_0 xX_1 xM_2) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0) (xX_1 DX_1) (xM_2 DM_2)) (=> (P_C_0_X_1_M_2 xC_0 xX_1 xM_2) (P_C_0_X_1 xC_0 xX_1))))
(assert (and part22 (not part22)))
(check-sat)
