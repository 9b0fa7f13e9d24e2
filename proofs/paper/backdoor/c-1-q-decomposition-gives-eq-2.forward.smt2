; format: "posverify-proof/1"
; claim: "C.1 q-decomposition gives Eq. 2"
; premise: "adj(X; Z)"
; conclusion: "forall Z: P(Z) = 0 or P(X | Z) > 0"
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
(declare-fun P_Z_1 (DZ_1) Bool)
(assert (forall ((xZ_1 DZ_1)) (=> (exists ((xX_0 DX_0)) (support xX_0 xZ_1)) (P_Z_1 xZ_1))))
(assert (forall ((xZ_1 DZ_1)) (! (=> (P_Z_1 xZ_1) (exists ((xX_0 DX_0)) (support xX_0 xZ_1))) :pattern ((P_Z_1 xZ_1)))))
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (support xX_0 xZ_1) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (support xX_0 xZ_1)) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_Z_1 xZ_1))))
(assert (and (forall ((xZ_1 DZ_1)) (or (not (P_Z_1 xZ_1)) (P_X_0_Z_1 xX_0 xZ_1))) (not (forall ((xZ_1 DZ_1)) (or (not (P_Z_1 xZ_1)) (and (P_X_0_Z_1 xX_0 xZ_1) (P_Z_1 xZ_1)))))))
(check-sat)
