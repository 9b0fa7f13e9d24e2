; format: "posverify-proof/1"
; claim: "Modified treatment policy: support in the whole population is weaker"
; premise: "forall Z, X': P(X', Z) = 0 or (exists X: [X == max(X' - 1, 0)] and P(X, Z) > 0)"
; conclusion: "forall X': P(X') = 0 or (exists X: [X == max(X' - 1, 0)] and P(X) > 0)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UFLRA)
(declare-sort DX_0 0)
(declare-sort DZ_1 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DZ_1) Bool)
(assert (exists ((xX_0 DX_0) (xZ_1 DZ_1)) (support xX_0 xZ_1)))
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (support xX_0 xZ_1) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (support xX_0 xZ_1)) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(declare-fun numberX_0 (DX_0) Real)
(declare-fun inversenumberX_0 (Real) DX_0)
(assert (forall ((xX_0 DX_0)) (! (= (inversenumberX_0 (numberX_0 xX_0)) xX_0) :pattern ((numberX_0 xX_0)))))
(define-fun part11 ((xX_0_1 DX_0)) Bool (exists ((xX_0 DX_0)) (= (numberX_0 xX_0) (let ((a (- (numberX_0 xX_0_1) 1.0)) (b 0.0)) (ite (> a b) a b)))))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xZ_1 DZ_1)) (support xX_0 xZ_1))) :pattern ((P_X_0 xX_0)))))
(define-fun part15 () Bool (and (forall ((xX_0_1 DX_0) (xZ_1 DZ_1)) (or (not (P_X_0_Z_1 xX_0_1 xZ_1)) (and (part11 xX_0_1) (forall ((xX_0 DX_0)) (or (not (= (numberX_0 xX_0) (let ((a (- (numberX_0 xX_0_1) 1.0)) (b 0.0)) (ite (> a b) a b)))) (P_X_0_Z_1 xX_0 xZ_1)))))) (not (forall ((xX_0_1 DX_0)) (or (not (P_X_0 xX_0_1)) (and (part11 xX_0_1) (forall ((xX_0 DX_0)) (or (not (= (numberX_0 xX_0) (let ((a (- (numberX_0 xX_0_1) 1.0)) (b 0.0)) (ite (> a b) a b)))) (P_X_0 xX_0)))))))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_X_0 xX_0))))
(assert part15)
(check-sat)
