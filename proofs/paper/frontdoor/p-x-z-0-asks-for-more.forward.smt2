; format: "posverify-proof/1"
; claim: "P(X, Z) > 0 asks for more"
; premise: "forall X, Z: P(X, Z) > 0"
; conclusion: "forall Z: (forall X': P(Y | X', Z) = 0 or P(X') = 0) or P(Z | X) = 0 or (adj(Z; X') and P(X) > 0)"
; graph: "X [exposure]; Y [outcome]; X -> Z; Z -> Y; X <-> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DX_0 0)
(declare-sort DZ_1 0)
(declare-sort DY_2 0)
(declare-sort DU1_3 0)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canX_0 (DX_0 DU1_3) Bool)
(assert (forall ((xU1_3 DU1_3)) (exists ((xX_0 DX_0)) (canX_0 xX_0 xU1_3))))
(declare-fun canZ_1 (DZ_1 DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (exists ((xZ_1 DZ_1)) (canZ_1 xZ_1 xX_0))))
(declare-fun canY_2 (DY_2 DZ_1 DU1_3) Bool)
(assert (forall ((xZ_1 DZ_1) (xU1_3 DU1_3)) (exists ((xY_2 DY_2)) (canY_2 xY_2 xZ_1 xU1_3))))
(declare-const xX_0 DX_0)
(declare-const xY_2 DY_2)
(declare-fun P_X_0_Z_1 (DX_0 DZ_1) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (exists ((xU1_3 DU1_3)) (and (canX_0 xX_0 xU1_3) (canZ_1 xZ_1 xX_0))) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (! (=> (P_X_0_Z_1 xX_0 xZ_1) (exists ((xU1_3 DU1_3)) (and (canX_0 xX_0 xU1_3) (canZ_1 xZ_1 xX_0)))) :pattern ((P_X_0_Z_1 xX_0 xZ_1)))))
(declare-fun P_X_0_Z_1_Y_2 (DX_0 DZ_1 DY_2) Bool)
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1) (xY_2 DY_2)) (=> (exists ((xU1_3 DU1_3)) (and (canX_0 xX_0 xU1_3) (canZ_1 xZ_1 xX_0) (canY_2 xY_2 xZ_1 xU1_3))) (P_X_0_Z_1_Y_2 xX_0 xZ_1 xY_2))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1) (xY_2 DY_2)) (! (=> (P_X_0_Z_1_Y_2 xX_0 xZ_1 xY_2) (exists ((xU1_3 DU1_3)) (and (canX_0 xX_0 xU1_3) (canZ_1 xZ_1 xX_0) (canY_2 xY_2 xZ_1 xU1_3)))) :pattern ((P_X_0_Z_1_Y_2 xX_0 xZ_1 xY_2)))))
(declare-fun P_X_0 (DX_0) Bool)
(assert (forall ((xX_0 DX_0)) (=> (exists ((xU1_3 DU1_3)) (canX_0 xX_0 xU1_3)) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0)) (! (=> (P_X_0 xX_0) (exists ((xU1_3 DU1_3)) (canX_0 xX_0 xU1_3))) :pattern ((P_X_0 xX_0)))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (=> (P_X_0_Z_1 xX_0 xZ_1) (P_X_0 xX_0))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1) (xY_2 DY_2)) (=> (P_X_0_Z_1_Y_2 xX_0 xZ_1 xY_2) (P_X_0_Z_1 xX_0 xZ_1))))
(assert (forall ((xX_0 DX_0) (xZ_1 DZ_1) (xY_2 DY_2)) (=> (P_X_0_Z_1_Y_2 xX_0 xZ_1 xY_2) (P_X_0 xX_0))))
(assert (and (forall ((xX_0 DX_0) (xZ_1 DZ_1)) (P_X_0_Z_1 xX_0 xZ_1)) (not (forall ((xZ_1 DZ_1)) (or (forall ((xX_0_1 DX_0)) (or (and (not (P_X_0_Z_1_Y_2 xX_0_1 xZ_1 xY_2)) (P_X_0_Z_1 xX_0_1 xZ_1)) (not (P_X_0 xX_0_1)))) (and (not (P_X_0_Z_1 xX_0 xZ_1)) (P_X_0 xX_0)) (and (forall ((xX_0_1 DX_0)) (or (not (P_X_0 xX_0_1)) (P_X_0_Z_1 xX_0_1 xZ_1))) (P_X_0 xX_0)))))))
(check-sat)
