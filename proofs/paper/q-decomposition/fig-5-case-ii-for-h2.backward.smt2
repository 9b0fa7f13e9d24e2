; format: "posverify-proof/1"
; claim: "Fig. 5 case (ii) for H2"
; premise: "(P(V1, V2, V3) = 0 and P(V1, V2) > 0) or (P(V1, V2, V3, V4, V5) = 0 and P(V1, V2, V3, V4) > 0)"
; conclusion: "(P(V1, V2, V3, V4, V5) = 0 and P(V1, V2, V3, V4) > 0) or (P(V1, V2, V3) = 0 and P(V1, V2) > 0)"
; graph: null
; domains: {}
; encoding: "first-order"
; If this is unsat, the premise implies the conclusion.
(set-logic UF)
(declare-sort DV1_0 0)
(declare-sort DV2_1 0)
(declare-sort DV3_2 0)
(declare-sort DV4_3 0)
(declare-sort DV5_4 0)
; Which cells are possible. At least one is.
(declare-fun support (DV1_0 DV2_1 DV3_2 DV4_3 DV5_4) Bool)
(assert (exists ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)))
(declare-const xV1_0 DV1_0)
(declare-const xV2_1 DV2_1)
(declare-const xV3_2 DV3_2)
(declare-const xV4_3 DV4_3)
(declare-const xV5_4 DV5_4)
(declare-fun P_V1_0_V2_1_V3_2 (DV1_0 DV2_1 DV3_2) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2)) (=> (exists ((xV4_3 DV4_3) (xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2)) (! (=> (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2) (exists ((xV4_3 DV4_3) (xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4))) :pattern ((P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2)))))
(declare-fun P_V1_0_V2_1 (DV1_0 DV2_1) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1)) (=> (exists ((xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1)) (! (=> (P_V1_0_V2_1 xV1_0 xV2_1) (exists ((xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4))) :pattern ((P_V1_0_V2_1 xV1_0 xV2_1)))))
(declare-fun P_V1_0_V2_1_V3_2_V4_3_V5_4 (DV1_0 DV2_1 DV3_2 DV4_3 DV5_4) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (=> (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (! (=> (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) :pattern ((P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)))))
(declare-fun P_V1_0_V2_1_V3_2_V4_3 (DV1_0 DV2_1 DV3_2 DV4_3) Bool)
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (=> (exists ((xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (! (=> (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (exists ((xV5_4 DV5_4)) (support xV1_0 xV2_1 xV3_2 xV4_3 xV5_4))) :pattern ((P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3)))))
(define-fun part25 ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) Bool (and (not (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3)))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2)) (=> (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (=> (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (=> (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3) (xV5_4 DV5_4)) (=> (P_V1_0_V2_1_V3_2_V4_3_V5_4 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (=> (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2))))
(assert (forall ((xV1_0 DV1_0) (xV2_1 DV2_1) (xV3_2 DV3_2) (xV4_3 DV4_3)) (=> (P_V1_0_V2_1_V3_2_V4_3 xV1_0 xV2_1 xV3_2 xV4_3) (P_V1_0_V2_1 xV1_0 xV2_1))))
(assert (and (or (and (not (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2)) (P_V1_0_V2_1 xV1_0 xV2_1)) (part25 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4)) (not (or (part25 xV1_0 xV2_1 xV3_2 xV4_3 xV5_4) (and (not (P_V1_0_V2_1_V3_2 xV1_0 xV2_1 xV3_2)) (P_V1_0_V2_1 xV1_0 xV2_1))))))
(check-sat)
