; format: "posverify-proof/1"
; claim: "Order: it matters for a c-factor on three nodes"
; premise: "P(A) > 0"
; conclusion: "((P(C, A, B) = 0 and P(C, A) > 0) or P(C) = 0) or P(C, A) > 0"
; graph: "A -> B; B <-> C"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA_0 0)
(declare-sort DB_1 0)
(declare-sort DC_2 0)
(declare-sort DU1_3 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canA_0 (DA_0) Bool)
(assert (exists ((xA_0 DA_0)) (canA_0 xA_0)))
(declare-fun canB_1 (DB_1 DA_0 DU1_3) Bool)
(assert (forall ((xA_0 DA_0) (xU1_3 DU1_3)) (exists ((xB_1 DB_1)) (canB_1 xB_1 xA_0 xU1_3))))
(declare-fun canC_2 (DC_2 DU1_3) Bool)
(assert (forall ((xU1_3 DU1_3)) (exists ((xC_2 DC_2)) (canC_2 xC_2 xU1_3))))
(declare-const xA_0 DA_0)
(declare-const xB_1 DB_1)
(declare-const xC_2 DC_2)
(declare-fun P_A_0 (DA_0) Bool)
(assert (forall ((xA_0 DA_0)) (=> (canA_0 xA_0) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0)) (! (=> (P_A_0 xA_0) (canA_0 xA_0)) :pattern ((P_A_0 xA_0)))))
(declare-fun P_A_0_B_1_C_2 (DA_0 DB_1 DC_2) Bool)
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (exists ((xU1_3 DU1_3)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0 xU1_3) (canC_2 xC_2 xU1_3))) (P_A_0_B_1_C_2 xA_0 xB_1 xC_2))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (! (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (exists ((xU1_3 DU1_3)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0 xU1_3) (canC_2 xC_2 xU1_3)))) :pattern ((P_A_0_B_1_C_2 xA_0 xB_1 xC_2)))))
(declare-fun P_A_0_C_2 (DA_0 DC_2) Bool)
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (=> (exists ((xU1_3 DU1_3)) (and (canA_0 xA_0) (canC_2 xC_2 xU1_3))) (P_A_0_C_2 xA_0 xC_2))))
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (! (=> (P_A_0_C_2 xA_0 xC_2) (exists ((xU1_3 DU1_3)) (and (canA_0 xA_0) (canC_2 xC_2 xU1_3)))) :pattern ((P_A_0_C_2 xA_0 xC_2)))))
(declare-fun P_C_2 (DC_2) Bool)
(assert (forall ((xC_2 DC_2)) (=> (exists ((xU1_3 DU1_3)) (canC_2 xC_2 xU1_3)) (P_C_2 xC_2))))
(assert (forall ((xC_2 DC_2)) (! (=> (P_C_2 xC_2) (exists ((xU1_3 DU1_3)) (canC_2 xC_2 xU1_3))) :pattern ((P_C_2 xC_2)))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (P_A_0_C_2 xA_0 xC_2))))
(assert (forall ((xA_0 DA_0) (xB_1 DB_1) (xC_2 DC_2)) (=> (P_A_0_B_1_C_2 xA_0 xB_1 xC_2) (P_C_2 xC_2))))
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (=> (P_A_0_C_2 xA_0 xC_2) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (=> (P_A_0_C_2 xA_0 xC_2) (P_C_2 xC_2))))
(assert (and (P_A_0 xA_0) (not (or (or (and (not (P_A_0_B_1_C_2 xA_0 xB_1 xC_2)) (P_A_0_C_2 xA_0 xC_2)) (not (P_C_2 xC_2))) (P_A_0_C_2 xA_0 xC_2)))))
(check-sat)
