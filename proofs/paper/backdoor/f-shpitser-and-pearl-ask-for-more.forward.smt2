; format: "posverify-proof/1"
; claim: "F Shpitser and Pearl ask for more"
; premise: "forall Z: P(X, Z) > 0"
; conclusion: "adj(X; Z)"
; graph: "X [exposure]; Y [outcome]; X -> Y; Z -> X; Z -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DZ_0 0)
(declare-sort DX_1 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canZ_0 (DZ_0) Bool)
(assert (exists ((xZ_0 DZ_0)) (canZ_0 xZ_0)))
(declare-fun canX_1 (DX_1 DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (exists ((xX_1 DX_1)) (canX_1 xX_1 xZ_0))))
(declare-const xX_1 DX_1)
(declare-fun P_Z_0_X_1 (DZ_0 DX_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (=> (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0)) (P_Z_0_X_1 xZ_0 xX_1))))
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (! (=> (P_Z_0_X_1 xZ_0 xX_1) (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0))) :pattern ((P_Z_0_X_1 xZ_0 xX_1)))))
(declare-fun P_Z_0 (DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (=> (canZ_0 xZ_0) (P_Z_0 xZ_0))))
(assert (forall ((xZ_0 DZ_0)) (! (=> (P_Z_0 xZ_0) (canZ_0 xZ_0)) :pattern ((P_Z_0 xZ_0)))))
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (=> (P_Z_0_X_1 xZ_0 xX_1) (P_Z_0 xZ_0))))
(assert (and (forall ((xZ_0 DZ_0)) (P_Z_0_X_1 xZ_0 xX_1)) (not (forall ((xZ_0 DZ_0)) (or (not (P_Z_0 xZ_0)) (P_Z_0_X_1 xZ_0 xX_1))))))
(check-sat)
