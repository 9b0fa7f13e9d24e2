; format: "posverify-proof/1"
; claim: "Modified treatment policy: the support condition is the condition"
; premise: "forall Z, X': P(X', Z) = 0 or (exists X: [X == max(X' - 1, 0)] and P(X, Z) > 0)"
; conclusion: "forall X', Z: P(Z, X') = 0 or (exists X: [X == max(X' - 1, 0)] and P(X, Z) > 0)"
; graph: "X [exposure]; Y [outcome]; X -> Y; Z -> X; Z -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UFLRA)
(declare-sort DZ_0 0)
(declare-sort DX_1 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canZ_0 (DZ_0) Bool)
(assert (exists ((xZ_0 DZ_0)) (canZ_0 xZ_0)))
(declare-fun canX_1 (DX_1 DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (exists ((xX_1 DX_1)) (canX_1 xX_1 xZ_0))))
(declare-fun P_Z_0_X_1 (DZ_0 DX_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (=> (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0)) (P_Z_0_X_1 xZ_0 xX_1))))
(assert (forall ((xZ_0 DZ_0) (xX_1 DX_1)) (! (=> (P_Z_0_X_1 xZ_0 xX_1) (and (canZ_0 xZ_0) (canX_1 xX_1 xZ_0))) :pattern ((P_Z_0_X_1 xZ_0 xX_1)))))
(declare-fun numberX_1 (DX_1) Real)
(declare-fun inversenumberX_1 (Real) DX_1)
(assert (forall ((xX_1 DX_1)) (! (= (inversenumberX_1 (numberX_1 xX_1)) xX_1) :pattern ((numberX_1 xX_1)))))
(define-fun part13 () Bool (forall ((xX_1_1 DX_1) (xZ_0 DZ_0)) (or (not (P_Z_0_X_1 xZ_0 xX_1_1)) (and (exists ((xX_1 DX_1)) (= (numberX_1 xX_1) (let ((a (- (numberX_1 xX_1_1) 1.0)) (b 0.0)) (ite (> a b) a b)))) (forall ((xX_1 DX_1)) (or (not (= (numberX_1 xX_1) (let ((a (- (numberX_1 xX_1_1) 1.0)) (b 0.0)) (ite (> a b) a b)))) (P_Z_0_X_1 xZ_0 xX_1)))))))
(assert (and part13 (not part13)))
(check-sat)
