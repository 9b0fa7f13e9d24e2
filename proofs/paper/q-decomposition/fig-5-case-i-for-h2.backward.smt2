; format: "posverify-proof/1"
; claim: "Fig. 5 case (i) for H2"
; premise: "P(V1, V2, V3, V4) > 0"
; conclusion: "P(V1, V2) > 0 and P(V1, V2, V3, V4) > 0"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DV1_0 0)
(declare-sort DV2_1 0)
(declare-sort DV3_2 0)
(declare-sort DV4_3 0)
; Which cells are possible. At least one is.
(declare-fun support (DV1_0 DV2_1 DV3_2 DV4_3) Bool)
(assert (exists ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (support xV1_0 xV2_1 xV3_2 xV4_3)))
(declare-const xV1_0 DV1_0)
(declare-const xV2_1 DV2_1)
(declare-const xV3_2 DV3_2)
(declare-const xV4_3 DV4_3)
(declare-fun P_V1_0_V2_1_V3_2_V4_3 (DV1_0 DV2_1 DV3_2 DV4_3) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (=> (support xV1_0 xV2_1 xV3_2 xV4_3) (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (! (=> (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (support xV1_0 xV2_1 xV3_2 xV4_3)) :pattern ((P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3)))))
(declare-fun P_V1_0_V2_1 (DV1_0 DV2_1) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1)) (=> (exists ((xV3_2 DV3_2) (xV4_3 DV4_3)) (support xV1_0 xV2_1 xV3_2 xV4_3)) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1)) (! (=> (P_V1_0_V2_1 xV1_0 xV2_1) (exists ((xV3_2 DV3_2) (xV4_3 DV4_3)) (support xV1_0 xV2_1 xV3_2 xV4_3))) :pattern ((P_V1_0_V2_1 xV1_0 xV2_1)))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (=> (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (and (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (not (and (P_V1_0_V2_1 xV1_0 xV2_1) (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3)))))
(check-sat)
