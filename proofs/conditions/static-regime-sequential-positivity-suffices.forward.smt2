; format: "posverify-proof/1"
; claim: "Static regime: sequential positivity suffices"
; premise: "adj(A0; L0) and (forall L0, L1: P(L0, A0, L1) = 0 or P(L0, A0, L1, A1) > 0)"
; conclusion: "forall L0, L1: P(L1 | A0, L0) = 0 or P(L0) = 0 or P(A1, A0, L1, L0) > 0"
; graph: "A0 -> A1; A0 -> L1; A0 -> Y; A1 -> Y; L0 -> A0; L0 -> A1; L0 -> L1; L0 -> Y; L1 -> A1; L1 -> Y; L1 <-> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DL0_0 0)
(declare-sort DA0_1 0)
(declare-sort DL1_2 0)
(declare-sort DA1_3 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canL0_0 (DL0_0) Bool)
(assert (exists ((xL0_0 DL0_0)) (canL0_0 xL0_0)))
(declare-fun canA0_1 (DA0_1 DL0_0) Bool)
(assert (forall ((xL0_0 DL0_0)) (exists ((xA0_1 DA0_1)) (canA0_1 xA0_1 xL0_0))))
(declare-fun canL1_2 (DL1_2 DL0_0 DA0_1) Bool)
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1)) (exists ((xL1_2 DL1_2)) (canL1_2 xL1_2 xL0_0 xA0_1))))
(declare-fun canA1_3 (DA1_3 DL0_0 DA0_1 DL1_2) Bool)
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2)) (exists ((xA1_3 DA1_3)) (canA1_3 xA1_3 xL0_0 xA0_1 xL1_2))))
(declare-const xA0_1 DA0_1)
(declare-const xA1_3 DA1_3)
(declare-fun P_L0_0 (DL0_0) Bool)
(assert (forall ((xL0_0 DL0_0)) (=> (canL0_0 xL0_0) (P_L0_0 xL0_0))))
(assert (forall ((xL0_0 DL0_0)) (! (=> (P_L0_0 xL0_0) (canL0_0 xL0_0)) :pattern ((P_L0_0 xL0_0)))))
(declare-fun P_L0_0_A0_1 (DL0_0 DA0_1) Bool)
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1)) (=> (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0)) (P_L0_0_A0_1 xL0_0 xA0_1))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1)) (! (=> (P_L0_0_A0_1 xL0_0 xA0_1) (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0))) :pattern ((P_L0_0_A0_1 xL0_0 xA0_1)))))
(declare-fun P_L0_0_A0_1_L1_2 (DL0_0 DA0_1 DL1_2) Bool)
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2)) (=> (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0) (canL1_2 xL1_2 xL0_0 xA0_1)) (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2)) (! (=> (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2) (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0) (canL1_2 xL1_2 xL0_0 xA0_1))) :pattern ((P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2)))))
(declare-fun P_L0_0_A0_1_L1_2_A1_3 (DL0_0 DA0_1 DL1_2 DA1_3) Bool)
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2) (xA1_3 DA1_3)) (=> (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0) (canL1_2 xL1_2 xL0_0 xA0_1) (canA1_3 xA1_3 xL0_0 xA0_1 xL1_2)) (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2) (xA1_3 DA1_3)) (! (=> (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3) (and (canL0_0 xL0_0) (canA0_1 xA0_1 xL0_0) (canL1_2 xL1_2 xL0_0 xA0_1) (canA1_3 xA1_3 xL0_0 xA0_1 xL1_2))) :pattern ((P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3)))))
(define-fun part27 ((xA0_1 DA0_1) (xA1_3 DA1_3)) Bool (and (and (forall ((xL0_0 DL0_0)) (or (not (P_L0_0 xL0_0)) (P_L0_0_A0_1 xL0_0 xA0_1))) (forall ((xL0_0 DL0_0) (xL1_2 DL1_2)) (or (not (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2)) (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3)))) (not (forall ((xL0_0 DL0_0) (xL1_2 DL1_2)) (or (and (not (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2)) (P_L0_0_A0_1 xL0_0 xA0_1)) (not (P_L0_0 xL0_0)) (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3))))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1)) (=> (P_L0_0_A0_1 xL0_0 xA0_1) (P_L0_0 xL0_0))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2)) (=> (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2) (P_L0_0 xL0_0))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2)) (=> (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2) (P_L0_0_A0_1 xL0_0 xA0_1))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2) (xA1_3 DA1_3)) (=> (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3) (P_L0_0 xL0_0))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2) (xA1_3 DA1_3)) (=> (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3) (P_L0_0_A0_1 xL0_0 xA0_1))))
(assert (forall ((xL0_0 DL0_0) (xA0_1 DA0_1) (xL1_2 DL1_2) (xA1_3 DA1_3)) (=> (P_L0_0_A0_1_L1_2_A1_3 xL0_0 xA0_1 xL1_2 xA1_3) (P_L0_0_A0_1_L1_2 xL0_0 xA0_1 xL1_2))))
(assert (part27 xA0_1 xA1_3))
(check-sat)
