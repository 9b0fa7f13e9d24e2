; format: "posverify-proof/1"
; claim: "7.1 weighting is always defined"
; premise: "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z))) >= 0"
; conclusion: "true"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
; Which cells are possible. At least one is.
(declare-fun support () Bool)
(assert support)
(assert false)
(check-sat)
