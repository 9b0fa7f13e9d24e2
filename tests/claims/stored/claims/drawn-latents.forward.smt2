; format: "posverify-proof/1"
; claim: "drawn latents"
; premise: "P(A, B, C, D) > 0"
; conclusion: "P(B, D) > 0"
; graph: "L [latent]; A -> L; C -> H; H -> D; L -> B; L -> C; A <-> H"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA_0 0)
(declare-sort DB_1 0)
(declare-sort DC_2 0)
(declare-sort DD_3 0)
(declare-sort DU1_4 0)
(declare-sort DU2_5 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canA_0 (DA_0 DU1_4) Bool)
(assert (forall ((xU1_4 DU1_4)) (exists ((xA_0 DA_0)) (canA_0 xA_0 xU1_4))))
(declare-fun canB_1 (DB_1 DA_0 DU2_5) Bool)
(assert (forall ((xA_0 DA_0) (xU2_5 DU2_5)) (exists ((xB_1 DB_1)) (canB_1 xB_1 xA_0 xU2_5))))
(declare-fun canC_2 (DC_2 DA_0 DU2_5) Bool)
(assert (forall ((xA_0 DA_0) (xU2_5 DU2_5)) (exists ((xC_2 DC_2)) (canC_2 xC_2 xA_0 xU2_5))))
(declare-fun canD_3 (DD_3 DC_2 DU1_4) Bool)
(assert (forall ((xC_2 DC_2) (xU1_4 DU1_4)) (exists ((xD_3 DD_3)) (canD_3 xD_3 xC_2 xU1_4))))
(declare-const xA_0 DA_0)
(declare-const xB_1 DB_1)
(declare-const xC_2 DC_2)
(declare-const xD_3 DD_3)
(declare-fun P_A_0_B_1_C_2_D_3 (DA_0 DB_1 DC_2 DD_3) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (exists ((xU1_4 DU1_4) (xU2_5 DU2_5)) (and (canA_0 xA_0 xU1_4) (canB_1 xB_1 xA_0 xU2_5) (canC_2 xC_2 xA_0 xU2_5) (canD_3 xD_3 xC_2 xU1_4))) (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (! (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (exists ((xU1_4 DU1_4) (xU2_5 DU2_5)) (and (canA_0 xA_0 xU1_4) (canB_1 xB_1 xA_0 xU2_5) (canC_2 xC_2 xA_0 xU2_5) (canD_3 xD_3 xC_2 xU1_4)))) :pattern ((P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3)))))
(declare-fun P_B_1_D_3 (DB_1 DD_3) Bool)
(assert (forall ((xB_1 DB_1) (xD_3 DD_3)) (=> (exists ((xA_0 DA_0) (xC_2 DC_2) (xU1_4 DU1_4) (xU2_5 DU2_5)) (and (canA_0 xA_0 xU1_4) (canB_1 xB_1 xA_0 xU2_5) (canC_2 xC_2 xA_0 xU2_5) (canD_3 xD_3 xC_2 xU1_4))) (P_B_1_D_3 xB_1 xD_3))))
(assert (forall ((xB_1 DB_1) (xD_3 DD_3)) (! (=> (P_B_1_D_3 xB_1 xD_3) (exists ((xA_0 DA_0) (xC_2 DC_2) (xU1_4 DU1_4) (xU2_5 DU2_5)) (and (canA_0 xA_0 xU1_4) (canB_1 xB_1 xA_0 xU2_5) (canC_2 xC_2 xA_0 xU2_5) (canD_3 xD_3 xC_2 xU1_4)))) :pattern ((P_B_1_D_3 xB_1 xD_3)))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2) (xD_3 DD_3)) (=> (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (P_B_1_D_3 xB_1 xD_3))))
(assert (and (P_A_0_B_1_C_2_D_3 xA_0 xB_1 xC_2 xD_3) (not (P_B_1_D_3 xB_1 xD_3))))
(check-sat)
