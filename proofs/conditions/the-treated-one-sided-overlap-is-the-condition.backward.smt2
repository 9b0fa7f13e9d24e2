; format: "posverify-proof/1"
; claim: "The treated: one-sided overlap is the condition"
; premise: "P(X=1) > 0 and (forall Z: P(X=1, Z) = 0 or P(X=0, Z) > 0)"
; conclusion: "P(X=1) > 0 and (forall Z: P(X=1, Z) = 0 or P(X=0, Z) > 0)"
; graph: "X [exposure]; Y [outcome]; X -> Y; Z -> X; Z -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DZ_0 0)
(declare-sort DX_1 0)
(declare-fun cX_1_0_0 () DX_1)
(declare-fun cX_1_1_1 () DX_1)
(assert (distinct cX_1_0_0 cX_1_1_1))
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canZ_0 (DZ_0) Bool)
(assert (exists ((xZ_0 DZ_0)) (canZ_0 xZ_0)))
(declare-fun canX_1 (DX_1 DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (exists ((xX_1 DX_1)) (canX_1 xX_1 xZ_0))))
(declare-fun P_X_1 (DX_1) Bool)
(assert (forall ((xX_1 DX_1)) (=> (exists ((xZ_0 DZ_0)) (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0))) (P_X_1 xX_1))))
(assert (forall ((xX_1 DX_1)) (! (=> (P_X_1 xX_1) (exists ((xZ_0 DZ_0)) (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0)))) :pattern ((P_X_1 xX_1)))))
(declare-fun P_Z_0_X_1 (DZ_0 DX_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (=> (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0)) (P_Z_0_X_1 xZ_0 xX_1))))
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (! (=> (P_Z_0_X_1 xZ_0 xX_1) (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0))) :pattern ((P_Z_0_X_1 xZ_0 xX_1)))))
(define-fun part16 () Bool (and (P_X_1 cX_1_1_1) (forall ((xZ_0 DZ_0)) (or (not (P_Z_0_X_1 xZ_0 cX_1_1_1)) (P_Z_0_X_1 xZ_0 cX_1_0_0)))))
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (=> (P_Z_0_X_1 xZ_0 xX_1) (P_X_1 xX_1))))
(assert (and part16 (not part16)))
(check-sat)
