; format: "posverify-proof/1"
; claim: "Natural effect: overlap at baseline is weaker"
; premise: "adj(X=0; C) and (forall C, M: P(C, X=0, M) = 0 or P(C, X=1, M) > 0)"
; conclusion: "adj(X=0; C) and adj(X=1; C)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DC_0 0)
(declare-sort DM_1 0)
(declare-sort DX_2 0)
(declare-fun cX_2_0_0 () DX_2)
(declare-fun cX_2_1_1 () DX_2)
(assert (distinct cX_2_0_0 cX_2_1_1))
; Which cells are possible. At least one is.
(declare-fun support (DC_0 DM_1 DX_2) Bool)
(assert (exists ((xC_0 DC_0) (xM_1 DM_1) (xX_2 DX_2)) (support xC_0 xM_1 xX_2)))
(declare-fun P_C_0 (DC_0) Bool)
(assert (forall ((xC_0 DC_0)) (=> (exists ((xM_1 DM_1) (xX_2 DX_2)) (support xC_0 xM_1 xX_2)) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0)) (! (=> (P_C_0 xC_0) (exists ((xM_1 DM_1) (xX_2 DX_2)) (support xC_0 xM_1 xX_2))) :pattern ((P_C_0 xC_0)))))
(declare-fun P_C_0_X_2 (DC_0 DX_2) Bool)
(assert (forall ((xC_0 DC_0) (xX_2 DX_2)) (=> (exists ((xM_1 DM_1)) (support xC_0 xM_1 xX_2)) (P_C_0_X_2 xC_0 xX_2))))
(assert (forall ((xC_0 DC_0) (xX_2 DX_2)) (! (=> (P_C_0_X_2 xC_0 xX_2) (exists ((xM_1 DM_1)) (support xC_0 xM_1 xX_2))) :pattern ((P_C_0_X_2 xC_0 xX_2)))))
(declare-fun P_C_0_M_1_X_2 (DC_0 DM_1 DX_2) Bool)
(assert (forall ((xC_0 DC_0) (xM_1 DM_1) (xX_2 DX_2)) (=> (support xC_0 xM_1 xX_2) (P_C_0_M_1_X_2 xC_0 xM_1 xX_2))))
(assert (forall ((xC_0 DC_0) (xM_1 DM_1) (xX_2 DX_2)) (! (=> (P_C_0_M_1_X_2 xC_0 xM_1 xX_2) (support xC_0 xM_1 xX_2)) :pattern ((P_C_0_M_1_X_2 xC_0 xM_1 xX_2)))))
(assert (forall ((xC_0 DC_0) (xX_2 DX_2)) (=> (P_C_0_X_2 xC_0 xX_2) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0) (xM_1 DM_1) (xX_2 DX_2)) (=> (P_C_0_M_1_X_2 xC_0 xM_1 xX_2) (P_C_0 xC_0))))
(assert (forall ((xC_0 DC_0) (xM_1 DM_1) (xX_2 DX_2)) (=> (P_C_0_M_1_X_2 xC_0 xM_1 xX_2) (P_C_0_X_2 xC_0 xX_2))))
(assert (and (and (forall ((xC_0 DC_0)) (or (not (P_C_0 xC_0)) (P_C_0_X_2 xC_0 cX_2_0_0))) (forall ((xC_0 DC_0) (xM_1 DM_1)) (or (not (P_C_0_M_1_X_2 xC_0 xM_1 cX_2_0_0)) (P_C_0_M_1_X_2 xC_0 xM_1 cX_2_1_1)))) (not (and (forall ((xC_0 DC_0)) (or (not (P_C_0 xC_0)) (P_C_0_X_2 xC_0 cX_2_0_0))) (forall ((xC_0 DC_0)) (or (not (P_C_0 xC_0)) (P_C_0_X_2 xC_0 cX_2_1_1)))))))
(check-sat)
