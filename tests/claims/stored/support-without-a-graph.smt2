; format: "posverify-proof/1"
; claim: "support-without-a-graph"
; premise: "adj(X; Z)"
; conclusion: "P(X) > 0"
; graph: null
; domains: {"X": ["0", "1"], "Z": ["0", "1", "2"]}
; encoding: "support"
; If this is unsat, the premise implies the conclusion.
(set-logic QF_UF)
(define-fun b1 () Bool true)
(declare-const b2 Bool)
(declare-const b3 Bool)
(declare-const b4 Bool)
(declare-const b5 Bool)
(declare-const b6 Bool)
(declare-const b7 Bool)
(declare-const b8 Bool)
(declare-const b9 Bool)
(declare-const b10 Bool)
(declare-const b11 Bool)
(declare-const b12 Bool)
(declare-const b13 Bool)
(declare-const b14 Bool)
(declare-const b15 Bool)
(declare-const b16 Bool)
(declare-const b17 Bool)
(assert (= b8 (and (not b4) (not b3) (not b2))))
(assert (= b9 (and (not b7) (not b6) (not b5))))
(assert (= b10 (and (not b5) (not b2))))
(assert (= b11 (and (not b6) (not b3))))
(assert (= b12 (and (not b7) (not b4))))
(assert (= b13 (and (not b10) (not b2))))
(assert (= b14 (and (not b11) (not b3))))
(assert (= b15 (and (not b12) (not b4))))
(assert (= b16 (and (not b15) (not b14) (not b13))))
(assert (= b17 (and b8 b16)))
(assert (or false b2 b3 b4 b5 b6 b7))
(assert (or false b17))
(check-sat)
