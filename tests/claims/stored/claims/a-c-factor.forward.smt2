; format: "posverify-proof/1"
; claim: "a c-factor"
; premise: "P(X, Z) > 0"
; conclusion: "P(X) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DZ_1 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DZ_1) Bool)
(assert (exists ((xX_0 DX_0) (xZ_1 DZ_1)) (support xX_0 xZ_1)))
(declare-const xX_0 DX_0)
(declare-const xZ_1 DZ_1)
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (support xX_0 xZ_1) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (support xX_0 xZ_1)) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1))) :pattern ((P_X_0 xX_0)))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_X_0 xX_0))))
(assert (and (P_X_0_Z_1 xX_0 xZ_1) (not (P_X_0 xX_0))))
(check-sat)
