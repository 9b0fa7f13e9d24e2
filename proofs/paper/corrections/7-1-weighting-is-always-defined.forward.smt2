; format: "posverify-proof/1"
; claim: "7.1 weighting is always defined"
; premise: "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z))) >= 0"
; conclusion: "true"
; graph: null
; domains: {}
; encoding: "support"
; If this is unsat, the premise implies the conclusion.
(set-logic QF_UF)
(define-fun b1 () Bool true)
(declare-const b2 Bool)
(assert (or false b2))
(assert (or false (not b1)))
(check-sat)
