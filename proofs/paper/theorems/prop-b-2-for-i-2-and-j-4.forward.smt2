; format: "posverify-proof/1"
; claim: "Prop. B.2 for i = 2 and j = 4"
; premise: "P(A) > 0 and P(A, B, C, D) = 0"
; conclusion: "(P(A) > 0 and P(A, B) = 0) or (P(A, B) > 0 and P(A, B, C) = 0) or (P(A, B, C) > 0 and P(A, B, C, D) = 0)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA_0 0)
(declare-sort DB_1 0)
(declare-sort DC_2 0)
(declare-sort DD_3 0)
; Which cells are possible. At least one is.
(declare-fun support (DA_0 DB_1 DC_2 DD_3) Bool)
(assert (exists ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)))
(declare-const xA_0 DA_0)
(declare-const xB_1 DB_1)
(declare-const xC_2 DC_2)
(declare-const xD_3 DD_3)
(declare-fun P_A_0 (DA_0) Bool)
(assert (forall ((xA_0 DA_0)) (=> (exists ((xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0)) (! (=> (P_A_0 xA_0) (exists ((xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_A_0 xA_0)))))
(declare-fun P_A_0_B_1_C_2_D_3 (DA_0 DB_1 DC_2 DD_3) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (support xA_0 xB_1 xC_2 xD_3) (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (! (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (support xA_0 xB_1 xC_2 xD_3)) :pattern ((P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3)))))
(declare-fun P_A_0_B_1 (DA_0 DB_1) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (=> (exists ((xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)) (P_A_0_B_1 xA_0 xB_1))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (! (=> (P_A_0_B_1 xA_0 xB_1) (exists ((xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_A_0_B_1 xA_0 xB_1)))))
(declare-fun P_A_0_B_1_C_2 (DA_0 DB_1 DC_2) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (exists ((xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)) (P_A_0_B_1_C_2 xA_0 xB_1 xC_2))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (! (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (exists ((xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_A_0_B_1_C_2 xA_0 xB_1 xC_2)))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (P_A_0_B_1 xA_0 xB_1))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (P_A_0_B_1_C_2 xA_0 xB_1 xC_2))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (=> (P_A_0_B_1 xA_0 xB_1) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (P_A_0_B_1 xA_0 xB_1))))
(assert (and (and (P_A_0 xA_0) (not (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3))) (not (or (and (P_A_0 xA_0) (not (P_A_0_B_1 xA_0 xB_1))) (and (P_A_0_B_1 xA_0 xB_1) (not (P_A_0_B_1_C_2 xA_0 xB_1 xC_2))) (and (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (not (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3)))))))
(check-sat)
