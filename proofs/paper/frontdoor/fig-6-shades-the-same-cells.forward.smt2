; format: "posverify-proof/1"
; claim: "Fig. 6 shades the same cells"
; premise: "P(A | B) = 0 or P(C | D) = 0 or (P(A | B) >= 0 and P(C | D) >= 0)"
; conclusion: "(P(A | B) >= 0 or P(C | D) = 0) and (P(A | B) = 0 or P(C | D) >= 0)"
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
(declare-fun P_A_0_B_1 (DA_0 DB_1) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (=> (exists ((xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)) (P_A_0_B_1 xA_0 xB_1))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (! (=> (P_A_0_B_1 xA_0 xB_1) (exists ((xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_A_0_B_1 xA_0 xB_1)))))
(declare-fun P_B_1 (DB_1) Bool)
(assert (forall ((xB_1 DB_1)) (=> (exists ((xA_0 DA_0) (xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3)) (P_B_1 xB_1))))
(assert (forall ((xB_1 DB_1)) (! (=> (P_B_1 xB_1) (exists ((xA_0 DA_0) (xC_2 DC_2) (xD_3 DD_3)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_B_1 xB_1)))))
(declare-fun P_C_2_D_3 (DC_2 DD_3) Bool)
(assert (forall ((xC_2 DC_2) (xD_3 DD_3)) (=> (exists ((xA_0 DA_0) (xB_1 DB_1)) (support xA_0 xB_1 xC_2 xD_3)) (P_C_2_D_3 xC_2 xD_3))))
(assert (forall ((xC_2 DC_2) (xD_3 DD_3)) (! (=> (P_C_2_D_3 xC_2 xD_3) (exists ((xA_0 DA_0) (xB_1 DB_1)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_C_2_D_3 xC_2 xD_3)))))
(declare-fun P_D_3 (DD_3) Bool)
(assert (forall ((xD_3 DD_3)) (=> (exists ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (support xA_0 xB_1 xC_2 xD_3)) (P_D_3 xD_3))))
(assert (forall ((xD_3 DD_3)) (! (=> (P_D_3 xD_3) (exists ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (support xA_0 xB_1 xC_2 xD_3))) :pattern ((P_D_3 xD_3)))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1)) (=> (P_A_0_B_1 xA_0 xB_1) (P_B_1 xB_1))))
(assert (forall ((xC_2 DC_2) (xD_3 DD_3)) (=> (P_C_2_D_3 xC_2 xD_3) (P_D_3 xD_3))))
(assert (and (or (and (not (P_A_0_B_1 xA_0 xB_1)) (P_B_1 xB_1)) (and (not (P_C_2_D_3 xC_2 xD_3)) (P_D_3 xD_3)) (and (P_B_1 xB_1) (P_D_3 xD_3))) (not (and (or (P_B_1 xB_1) (and (not (P_C_2_D_3 xC_2 xD_3)) (P_D_3 xD_3))) (or (and (not (P_A_0_B_1 xA_0 xB_1)) (P_B_1 xB_1)) (P_D_3 xD_3))))))
(check-sat)
