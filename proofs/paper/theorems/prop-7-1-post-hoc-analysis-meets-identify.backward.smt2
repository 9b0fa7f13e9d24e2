; format: "posverify-proof/1"
; claim: "Prop. 7.1 post-hoc analysis meets IDENTIFY+"
; premise: "adj(X; Z) and P(X, W) > 0"
; conclusion: "adj(X; Z) and P(W, X) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DW_0 0)
(declare-sort DX_1 0)
(declare-sort DZ_2 0)
; Which cells are possible. At least one is.
(declare-fun support (DW_0 DX_1 DZ_2) Bool)
(assert (exists ((xW_0 DW_0) (xX_1 DX_1) (xZ_2 DZ_2)) (support xW_0 xX_1 xZ_2)))
(declare-const xW_0 DW_0)
(declare-const xX_1 DX_1)
(declare-fun P_Z_2 (DZ_2) Bool)
(assert (forall ((xZ_2 DZ_2)) (=> (exists ((xW_0 DW_0) (xX_1 DX_1)) (support xW_0 xX_1 xZ_2)) (P_Z_2 xZ_2))))
(assert (forall ((xZ_2 DZ_2)) (! (=> (P_Z_2 xZ_2) (exists ((xW_0 DW_0) (xX_1 DX_1)) (support xW_0 xX_1 xZ_2))) :pattern ((P_Z_2 xZ_2)))))
(declare-fun P_X_1_Z_2 (DX_1 DZ_2) Bool)
(assert (forall ((xX_1 DX_1) (xZ_2 DZ_2)) (=> (exists ((xW_0 DW_0)) (support xW_0 xX_1 xZ_2)) (P_X_1_Z_2 xX_1 xZ_2))))
(assert (forall ((xX_1 DX_1) (xZ_2 DZ_2)) (! (=> (P_X_1_Z_2 xX_1 xZ_2) (exists ((xW_0 DW_0)) (support xW_0 xX_1 xZ_2))) :pattern ((P_X_1_Z_2 xX_1 xZ_2)))))
(declare-fun P_W_0_X_1 (DW_0 DX_1) Bool)
(assert (forall ((xW_0 DW_0) (xX_1 DX_1)) (=> (exists ((xZ_2 DZ_2)) (support xW_0 xX_1 xZ_2)) (P_W_0_X_1 xW_0 xX_1))))
(assert (forall ((xW_0 DW_0) (xX_1 DX_1)) (! (=> (P_W_0_X_1 xW_0 xX_1) (exists ((xZ_2 DZ_2)) (support xW_0 xX_1 xZ_2))) :pattern ((P_W_0_X_1 xW_0 xX_1)))))
(assert (forall ((xX_1 DX_1) (xZ_2 DZ_2)) (=> (P_X_1_Z_2 xX_1 xZ_2) (P_Z_2 xZ_2))))
(assert (and (and (forall ((xZ_2 DZ_2)) (or (not (P_Z_2 xZ_2)) (P_X_1_Z_2 xX_1 xZ_2))) (P_W_0_X_1 xW_0 xX_1)) (not (and (forall ((xZ_2 DZ_2)) (or (not (P_Z_2 xZ_2)) (P_X_1_Z_2 xX_1 xZ_2))) (P_W_0_X_1 xW_0 xX_1)))))
(check-sat)
