; format: "posverify-proof/1"
; claim: "Static regime: pooling over earlier treatment is weaker"
; premise: "adj(A0; L0) and (forall L0, L1: P(L0, A0, L1) = 0 or P(L0, A0, L1, A1) > 0)"
; conclusion: "adj(A0; L0) and (forall L0, L1: P(L0, A0, L1) = 0 or P(L0, L1, A1) > 0)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA0_0 0)
(declare-sort DA1_1 0)
(declare-sort DL0_2 0)
(declare-sort DL1_3 0)
; Which cells are possible. At least one is.
(declare-fun support (DA0_0 DA1_1 DL0_2 DL1_3) Bool)
(assert (exists ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (support xA0_0 xA1_1 xL0_2 xL1_3)))
(declare-const xA0_0 DA0_0)
(declare-const xA1_1 DA1_1)
(declare-fun P_L0_2 (DL0_2) Bool)
(assert (forall ((xL0_2 DL0_2)) (=> (exists ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL1_3 DL1_3)) (support xA0_0 xA1_1 xL0_2 xL1_3)) (P_L0_2 xL0_2))))
(assert (forall ((xL0_2 DL0_2)) (! (=> (P_L0_2 xL0_2) (exists ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL1_3 DL1_3)) (support xA0_0 xA1_1 xL0_2 xL1_3))) :pattern ((P_L0_2 xL0_2)))))
(declare-fun P_A0_0_L0_2 (DA0_0 DL0_2) Bool)
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2)) (=> (exists ((xA1_1 DA1_1) (xL1_3 DL1_3)) (support xA0_0 xA1_1 xL0_2 xL1_3)) (P_A0_0_L0_2 xA0_0 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2)) (! (=> (P_A0_0_L0_2 xA0_0 xL0_2) (exists ((xA1_1 DA1_1) (xL1_3 DL1_3)) (support xA0_0 xA1_1 xL0_2 xL1_3))) :pattern ((P_A0_0_L0_2 xA0_0 xL0_2)))))
(declare-fun P_A0_0_L0_2_L1_3 (DA0_0 DL0_2 DL1_3) Bool)
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (exists ((xA1_1 DA1_1)) (support xA0_0 xA1_1 xL0_2 xL1_3)) (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3))))
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2) (xL1_3 DL1_3)) (! (=> (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3) (exists ((xA1_1 DA1_1)) (support xA0_0 xA1_1 xL0_2 xL1_3))) :pattern ((P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3)))))
(declare-fun P_A0_0_A1_1_L0_2_L1_3 (DA0_0 DA1_1 DL0_2 DL1_3) Bool)
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (support xA0_0 xA1_1 xL0_2 xL1_3) (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3))))
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (! (=> (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3) (support xA0_0 xA1_1 xL0_2 xL1_3)) :pattern ((P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3)))))
(declare-fun P_A1_1_L0_2_L1_3 (DA1_1 DL0_2 DL1_3) Bool)
(assert (forall ((xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (exists ((xA0_0 DA0_0)) (support xA0_0 xA1_1 xL0_2 xL1_3)) (P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3))))
(assert (forall ((xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (! (=> (P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3) (exists ((xA0_0 DA0_0)) (support xA0_0 xA1_1 xL0_2 xL1_3))) :pattern ((P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3)))))
(define-fun part24 ((xA0_0 DA0_0) (xA1_1 DA1_1)) Bool (and (and (forall ((xL0_2 DL0_2)) (or (not (P_L0_2 xL0_2)) (P_A0_0_L0_2 xA0_0 xL0_2))) (forall ((xL0_2 DL0_2) (xL1_3 DL1_3)) (or (not (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3)) (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3)))) (not (and (forall ((xL0_2 DL0_2)) (or (not (P_L0_2 xL0_2)) (P_A0_0_L0_2 xA0_0 xL0_2))) (forall ((xL0_2 DL0_2) (xL1_3 DL1_3)) (or (not (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3)) (P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3)))))))
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2)) (=> (P_A0_0_L0_2 xA0_0 xL0_2) (P_L0_2 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3) (P_L0_2 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3) (P_A0_0_L0_2 xA0_0 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3) (P_L0_2 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3) (P_A0_0_L0_2 xA0_0 xL0_2))))
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3) (P_A0_0_L0_2_L1_3 xA0_0 xL0_2 xL1_3))))
(assert (forall ((xA0_0 DA0_0) (xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A0_0_A1_1_L0_2_L1_3 xA0_0 xA1_1 xL0_2 xL1_3) (P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3))))
(assert (forall ((xA1_1 DA1_1) (xL0_2 DL0_2) (xL1_3 DL1_3)) (=> (P_A1_1_L0_2_L1_3 xA1_1 xL0_2 xL1_3) (P_L0_2 xL0_2))))
(assert (part24 xA0_0 xA1_1))
(check-sat)
