; format: "posverify-proof/1"
; claim: "Order: not for two nodes with no edge"
; premise: "true"
; conclusion: "exists A: P(A) > 0"
; graph: "A; B"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DA_0 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canA_0 (DA_0) Bool)
(assert (exists ((xA_0 DA_0)) (canA_0 xA_0)))
(declare-fun P_A_0 (DA_0) Bool)
(assert (forall ((xA_0 DA_0)) (=> (canA_0 xA_0) (P_A_0 xA_0))))
(assert (forall ((xA_0 DA_0)) (! (=> (P_A_0 xA_0) (canA_0 xA_0)) :pattern ((P_A_0 xA_0)))))
(assert (not (exists ((xA_0 DA_0)) (P_A_0 xA_0))))
(check-sat)
