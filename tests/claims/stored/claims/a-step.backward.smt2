; format: "posverify-proof/1"
; claim: "a step"
; premise: "P(X) > 0"
; conclusion: "P(X) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0) Bool)
(assert (exists ((xX_0 DX_0)) (support xX_0)))
(declare-const xX_0 DX_0)
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (support xX_0) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (support xX_0)) :pattern ((P_X_0 xX_0)))))
(assert (and (P_X_0 xX_0) (not (P_X_0 xX_0))))
(check-sat)
