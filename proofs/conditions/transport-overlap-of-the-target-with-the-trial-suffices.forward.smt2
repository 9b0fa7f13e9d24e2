; format: "posverify-proof/1"
; claim: "Transport: overlap of the target with the trial suffices"
; premise: "P(S=0) > 0 and (forall Z: P(S=1, Z) = 0 or P(S=1, X=1, Z) > 0) and (forall Z: P(S=0, Z) = 0 or P(S=1, Z) > 0)"
; conclusion: "P(S=0) > 0 and (forall Z: P(S=0, Z) = 0 or P(S=1, X=1, Z) > 0)"
; graph: "S -> X; S -> Y; X -> Y; Z -> S; Z -> X; Z -> Y"
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DZ_0 0)
(declare-sort DS_1 0)
(declare-sort DX_2 0)
(declare-fun cS_1_0_0 () DS_1)
(declare-fun cS_1_1_1 () DS_1)
(assert (distinct cS_1_0_0 cS_1_1_1))
(declare-fun cX_2_1_0 () DX_2)
; Which values each mechanism can give. Each input allows at least one.
(declare-fun canZ_0 (DZ_0) Bool)
(assert (exists ((xZ_0 DZ_0)) (canZ_0 xZ_0)))
(declare-fun canS_1 (DS_1 DZ_0) Bool)
(assert (forall ((xZ_0 DZ_0)) (exists ((xS_1 DS_1)) (canS_1 xS_1 xZ_0))))
(declare-fun canX_2 (DX_2 DZ_0 DS_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1)) (exists ((xX_2 DX_2)) (canX_2 xX_2 xZ_0 xS_1))))
(declare-fun P_S_1 (DS_1) Bool)
(assert (forall ((xS_1 DS_1)) (=> (exists ((xZ_0 DZ_0)) (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0))) (P_S_1 xS_1))))
(assert (forall ((xS_1 DS_1)) (! (=> (P_S_1 xS_1) (exists ((xZ_0 DZ_0)) (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0)))) :pattern ((P_S_1 xS_1)))))
(declare-fun P_Z_0_S_1 (DZ_0 DS_1) Bool)
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1)) (=> (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0)) (P_Z_0_S_1 xZ_0 xS_1))))
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1)) (! (=> (P_Z_0_S_1 xZ_0 xS_1) (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0))) :pattern ((P_Z_0_S_1 xZ_0 xS_1)))))
(declare-fun P_Z_0_S_1_X_2 (DZ_0 DS_1 DX_2) Bool)
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1) (xX_2 DX_2)) (=> (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0) (canX_2 xX_2 xZ_0 xS_1)) (P_Z_0_S_1_X_2 xZ_0 xS_1 xX_2))))
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1) (xX_2 DX_2)) (! (=> (P_Z_0_S_1_X_2 xZ_0 xS_1 xX_2) (and (canZ_0 xZ_0) (canS_1 xS_1 xZ_0) (canX_2 xX_2 xZ_0 xS_1))) :pattern ((P_Z_0_S_1_X_2 xZ_0 xS_1 xX_2)))))
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1)) (=> (P_Z_0_S_1 xZ_0 xS_1) (P_S_1 xS_1))))
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1) (xX_2 DX_2)) (=> (P_Z_0_S_1_X_2 xZ_0 xS_1 xX_2) (P_S_1 xS_1))))
(assert (forall ((xZ_0 DZ_0) (xS_1 DS_1) (xX_2 DX_2)) (=> (P_Z_0_S_1_X_2 xZ_0 xS_1 xX_2) (P_Z_0_S_1 xZ_0 xS_1))))
(assert (and (and (P_S_1 cS_1_0_0) (forall ((xZ_0 DZ_0)) (or (not (P_Z_0_S_1 xZ_0 cS_1_1_1)) (P_Z_0_S_1_X_2 xZ_0 cS_1_1_1 cX_2_1_0))) (forall ((xZ_0 DZ_0)) (or (not (P_Z_0_S_1 xZ_0 cS_1_0_0)) (P_Z_0_S_1 xZ_0 cS_1_1_1)))) (not (and (P_S_1 cS_1_0_0) (forall ((xZ_0 DZ_0)) (or (not (P_Z_0_S_1 xZ_0 cS_1_0_0)) (P_Z_0_S_1_X_2 xZ_0 cS_1_1_1 cX_2_1_0)))))))
(check-sat)
