; format: "posverify-proof/1"
; claim: "Eq. 3 is Eq. 13"
; premise: "forall Z: P(Z | X) = 0 or (forall X': P(Y | X', Z) = 0 or P(X') = 0) or (P(X) > 0 and adj(Z; X))"
; conclusion: "(P(X) > 0 or (forall Z: forall X': P(Y | X', Z) = 0 or P(X') = 0)) and (forall Z: P(Z | X) = 0 or adj(Z; X))"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DY_1 0)
(declare-sort DZ_2 0)
; Which cells are possible. At least one is.
(declare-fun support (DX_0 DY_1 DZ_2) Bool)
(assert (exists ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2)))
(declare-const xX_0 DX_0)
(declare-const xY_1 DY_1)
(declare-fun P_X_0_Z_2 (DX_0 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2)) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (! (=> (P_X_0_Z_2 xX_0 xZ_2) (exists ((xY_1 DY_1)) (support xX_0 xY_1 xZ_2))) :pattern ((P_X_0_Z_2 xX_0 xZ_2)))))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xY_1 DY_1) (xZ_2 DZ_2)) (support xX_0 xY_1 xZ_2))) :pattern ((P_X_0 xX_0)))))
(declare-fun P_X_0_Y_1_Z_2 (DX_0 DY_1 DZ_2) Bool)
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (support xX_0 xY_1 xZ_2) (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (! (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (support xX_0 xY_1 xZ_2)) :pattern ((P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2)))))
(define-fun part17 ((xY_1 DY_1) (xZ_2 DZ_2)) Bool (forall ((xX_0_1 DX_0)) (or (and (not (P_X_0_Y_1_Z_2 xX_0_1 xY_1 xZ_2)) (P_X_0_Z_2 xX_0_1 xZ_2)) (not (P_X_0 xX_0_1)))))
(define-fun part18 ((xX_0 DX_0) (xY_1 DY_1)) Bool (and (forall ((xZ_2 DZ_2)) (or (and (not (P_X_0_Z_2 xX_0 xZ_2)) (P_X_0 xX_0)) (part17 xY_1 xZ_2) (and (P_X_0 xX_0) (forall ((xX_0 DX_0)) (or (not (P_X_0 xX_0)) (P_X_0_Z_2 xX_0 xZ_2)))))) (not (and (or (P_X_0 xX_0) (forall ((xZ_2 DZ_2)) (part17 xY_1 xZ_2))) (forall ((xZ_2 DZ_2)) (or (and (not (P_X_0_Z_2 xX_0 xZ_2)) (P_X_0 xX_0)) (forall ((xX_0 DX_0)) (or (not (P_X_0 xX_0)) (P_X_0_Z_2 xX_0 xZ_2)))))))))
(assert (forall ((xX_0 DX_0) (xZ_2 DZ_2)) (=> (P_X_0_Z_2 xX_0 xZ_2) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_X_0_Z_2 xX_0 xZ_2))))
(assert (forall ((xX_0 DX_0) (xY_1 DY_1) (xZ_2 DZ_2)) (=> (P_X_0_Y_1_Z_2 xX_0 xY_1 xZ_2) (P_X_0 xX_0))))
(assert (part18 xX_0 xY_1))
(check-sat)
