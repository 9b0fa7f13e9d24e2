; format: "posverify-proof/1"
; claim: "Order: not for two confounded nodes"
; premise: "true"
; conclusion: "true"
; graph: "A <-> B"
; domains: {}
; encoding: "support"
; If this is unsat, the premise implies the conclusion.
(set-logic QF_UF)
(define-fun b1 () Bool true)
(assert (or false (not b1)))
(check-sat)
