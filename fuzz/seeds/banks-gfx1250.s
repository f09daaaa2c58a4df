; gfx1250
f:
; %bb.0:
	s_wait_loadcnt_dscnt 0x0
	s_set_vgpr_msb 0x41
	v_dual_fmamk_f32 v0, v1, 0x1234, v2 :: v_dual_mov_b32 v3 /*v259*/, v4
	v_wmma_f32_16x16x32_bf16 v[0:7], v[8:15], v[16:23], 0 neg_lo:[0,0,1]
	v_add_f16 v0.l, v1.h, 0.5 op_sel:[1,0,0]
	global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_RETURN scope:SCOPE_DEV
	; asyncmark
	; wait_asyncmark(1)
	; implicit-def: $vgpr4_vgpr5
	s_cbranch_execz .LBB0_2
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)
	s_wait_alu depctr_va_vdst(0)
	s_add_pc_i64 .LBB0_2-.Lpost_addpc0
.Lpost_addpc0:
.LBB0_2:
	s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
	s_set_pc_i64 s[30:31]
