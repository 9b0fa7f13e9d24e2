; format: "posverify-proof/1"
; claim: "C.3 q-decomposition gives Eq. 15"
; premise: "exists R: adj(R; W) and P(X, R) > 0"
; conclusion: "exists R: adj(R; W) and P(X, R) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DR_0 0)
(declare-sort DW_1 0)
(declare-sort DX_2 0)
; Which cells are possible. At least one is.
(declare-fun support (DR_0 DW_1 DX_2) Bool)
(assert (exists ((xR_0 DR_0) (xW_1 DW_1) (xX_2 DX_2)) (support xR_0 xW_1 xX_2)))
(declare-const xX_2 DX_2)
(declare-fun P_W_1 (DW_1) Bool)
(assert (forall ((xW_1 DW_1)) (=> (exists ((xR_0 DR_0) (xX_2 DX_2)) (support xR_0 xW_1 xX_2)) (P_W_1 xW_1))))
(assert (forall ((xW_1 DW_1)) (! (=> (P_W_1 xW_1) (exists ((xR_0 DR_0) (xX_2 DX_2)) (support xR_0 xW_1 xX_2))) :pattern ((P_W_1 xW_1)))))
(declare-fun P_R_0_W_1 (DR_0 DW_1) Bool)
(assert (forall ((xR_0 DR_0) (xW_1 DW_1)) (=> (exists ((xX_2 DX_2)) (support xR_0 xW_1 xX_2)) (P_R_0_W_1 xR_0 xW_1))))
(assert (forall ((xR_0 DR_0) (xW_1 DW_1)) (! (=> (P_R_0_W_1 xR_0 xW_1) (exists ((xX_2 DX_2)) (support xR_0 xW_1 xX_2))) :pattern ((P_R_0_W_1 xR_0 xW_1)))))
(declare-fun P_R_0_X_2 (DR_0 DX_2) Bool)
(assert (forall ((xR_0 DR_0) (xX_2 DX_2)) (=> (exists ((xW_1 DW_1)) (support xR_0 xW_1 xX_2)) (P_R_0_X_2 xR_0 xX_2))))
(assert (forall ((xR_0 DR_0) (xX_2 DX_2)) (! (=> (P_R_0_X_2 xR_0 xX_2) (exists ((xW_1 DW_1)) (support xR_0 xW_1 xX_2))) :pattern ((P_R_0_X_2 xR_0 xX_2)))))
(define-fun part16 ((xX_2 DX_2)) Bool (exists ((xR_0 DR_0)) (and (forall ((xW_1 DW_1)) (or (not (P_W_1 xW_1)) (P_R_0_W_1 xR_0 xW_1))) (P_R_0_X_2 xR_0 xX_2))))
(assert (forall ((xR_0 DR_0) (xW_1 DW_1)) (=> (P_R_0_W_1 xR_0 xW_1) (P_W_1 xW_1))))
(assert (and (part16 xX_2) (not (part16 xX_2))))
(check-sat)
