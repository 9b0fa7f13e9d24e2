; format: "posverify-proof/1"
; claim: "first-order-with-more-variables"
; premise: "P(A, C) > 0"
; conclusion: "P(C) > 0"
; graph: "A -> B; B -> C"
; domains: {}
; also: ["B"]
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA_0 0)
(declare-sort DB_1 0)
(declare-sort DC_2 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canA_0 (DA_0) Bool)
(assert (exists ((xA_0 DA_0)) (canA_0 xA_0)))
(declare-fun canB_1 (DB_1 DA_0) Bool)
(assert (forall ((xA_0 DA_0)) (exists ((xB_1 DB_1)) (canB_1 xB_1 xA_0))))
(declare-fun canC_2 (DC_2 DB_1) Bool)
(assert (forall ((xB_1 DB_1)) (exists ((xC_2 DC_2)) (canC_2 xC_2 xB_1))))
(declare-const xA_0 DA_0)
(declare-const xC_2 DC_2)
(declare-fun P_A_0_C_2 (DA_0 DC_2) Bool)
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (=> (exists ((xB_1 DB_1)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0) (canC_2 xC_2 xB_1))) (P_A_0_C_2 xA_0 xC_2))))
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (! (=> (P_A_0_C_2 xA_0 xC_2) (exists ((xB_1 DB_1)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0) (canC_2 xC_2 xB_1)))) :pattern ((P_A_0_C_2 xA_0 xC_2)))))
(declare-fun P_C_2 (DC_2) Bool)
(assert (forall ((xC_2 DC_2)) (=> (exists ((xA_0 DA_0) (xB_1 DB_1)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0) (canC_2 xC_2 xB_1))) (P_C_2 xC_2))))
(assert (forall ((xC_2 DC_2)) (! (=> (P_C_2 xC_2) (exists ((xA_0 DA_0) (xB_1 DB_1)) (and (canA_0 xA_0) (canB_1 xB_1 xA_0) (canC_2 xC_2 xB_1)))) :pattern ((P_C_2 xC_2)))))
(assert (forall ((xA_0 DA_0) (xC_2 DC_2)) (=> (P_A_0_C_2 xA_0 xC_2) (P_C_2 xC_2))))
(assert (and (P_A_0_C_2 xA_0 xC_2) (not (P_C_2 xC_2))))
(check-sat)
