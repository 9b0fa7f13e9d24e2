; format: "posverify-proof/1"
; claim: "Transport: overlap within the trial is weaker"
; premise: "P(S=0) > 0 and (forall Z: P(S=1, Z) = 0 or P(S=1, X=1, Z) > 0) and (forall Z: P(S=0, Z) = 0 or P(S=1, Z) > 0)"
; conclusion: "P(S=0) > 0 and P(S=1) > 0 and (forall Z: P(S=1, Z) = 0 or P(S=1, X=1, Z) > 0)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DS_0 0)
(declare-sort DX_1 0)
(declare-sort DZ_2 0)
(declare-fun cS_0_0_0 () DS_0)
(declare-fun cS_0_1_1 () DS_0)
(assert (distinct cS_0_0_0 cS_0_1_1))
(declare-fun cX_1_1_0 () DX_1)
; Which cells are possible. At least one is.
(declare-fun support (DS_0 DX_1 DZ_2) Bool)
(assert (exists ((xS_0 DS_0) (xX_1 DX_1) (xZ_2 DZ_2)) (support xS_0 xX_1 xZ_2)))
(declare-fun P_S_0 (DS_0) Bool)
(assert (forall ((xS_0 DS_0)) (=> (exists ((xX_1 DX_1) (xZ_2 DZ_2)) (support xS_0 xX_1 xZ_2)) (P_S_0 xS_0))))
(assert (forall ((xS_0 DS_0)) (! (=> (P_S_0 xS_0) (exists ((xX_1 DX_1) (xZ_2 DZ_2)) (support xS_0 xX_1 xZ_2))) :pattern ((P_S_0 xS_0)))))
(declare-fun P_S_0_Z_2 (DS_0 DZ_2) Bool)
(assert (forall ((xS_0 DS_0) (xZ_2 DZ_2)) (=> (exists ((xX_1 DX_1)) (support xS_0 xX_1 xZ_2)) (P_S_0_Z_2 xS_0 xZ_2))))
(assert (forall ((xS_0 DS_0) (xZ_2 DZ_2)) (! (=> (P_S_0_Z_2 xS_0 xZ_2) (exists ((xX_1 DX_1)) (support xS_0 xX_1 xZ_2))) :pattern ((P_S_0_Z_2 xS_0 xZ_2)))))
(declare-fun P_S_0_X_1_Z_2 (DS_0 DX_1 DZ_2) Bool)
(assert (forall ((xS_0 DS_0) (xX_1 DX_1) (xZ_2 DZ_2)) (=> (support xS_0 xX_1 xZ_2) (P_S_0_X_1_Z_2 xS_0 xX_1 xZ_2))))
(assert (forall ((xS_0 DS_0) (xX_1 DX_1) (xZ_2 DZ_2)) (! (=> (P_S_0_X_1_Z_2 xS_0 xX_1 xZ_2) (support xS_0 xX_1 xZ_2)) :pattern ((P_S_0_X_1_Z_2 xS_0 xX_1 xZ_2)))))
(assert (forall ((xS_0 DS_0) (xZ_2 DZ_2)) (=> (P_S_0_Z_2 xS_0 xZ_2) (P_S_0 xS_0))))
(assert (forall ((xS_0 DS_0) (xX_1 DX_1) (xZ_2 DZ_2)) (=> (P_S_0_X_1_Z_2 xS_0 xX_1 xZ_2) (P_S_0 xS_0))))
(assert (forall ((xS_0 DS_0) (xX_1 DX_1) (xZ_2 DZ_2)) (=> (P_S_0_X_1_Z_2 xS_0 xX_1 xZ_2) (P_S_0_Z_2 xS_0 xZ_2))))
(assert (and (and (P_S_0 cS_0_0_0) (forall ((xZ_2 DZ_2)) (or (not (P_S_0_Z_2 cS_0_1_1 xZ_2)) (P_S_0_X_1_Z_2 cS_0_1_1 cX_1_1_0 xZ_2))) (forall ((xZ_2 DZ_2)) (or (not (P_S_0_Z_2 cS_0_0_0 xZ_2)) (P_S_0_Z_2 cS_0_1_1 xZ_2)))) (not (and (P_S_0 cS_0_0_0) (P_S_0 cS_0_1_1) (forall ((xZ_2 DZ_2)) (or (not (P_S_0_Z_2 cS_0_1_1 xZ_2)) (P_S_0_X_1_Z_2 cS_0_1_1 cX_1_1_0 xZ_2)))))))
(check-sat)
