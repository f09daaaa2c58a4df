	.amdgcn_target "amdgcn-amd-amdhsa--gfx950:xnack-"
.set acc, 4
base = acc * 2 + (1 << 2)
	.text
	.globl k
	.type k,@function
k: /* entry
   */
	s_load_dwordx4 s[0:3], [s4, s5], 0x10
	s_waitcnt vmcnt(0) & lgkmcnt(0)
1:	buffer_load_dword v[base], v0, s[0:3], 0 offen offset:4 sc0
	v_pk_fma_f32 v[2:3], v[4:5], s[0:1], 1.0 op_sel:[0,1,0] neg_lo:[1,0,0]
	v_add_f32_sdwa v1, -|v2|, v3 clamp dst_sel:WORD_1 src0_sel:BYTE_0
	v_mov_b32_dpp v1, v2 quad_perm:[1,0,3,2] row_mask:0x3 bound_ctrl:0
	v_mfma_f32_4x4x4_16b_f16 a[acc:acc+3], v[0:1], v[2:3], 0 cbsz:1
	s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0 // rounding
	s_cbranch_scc1 1b
	s_getpc_b64 s[6:7]
	s_add_i32 s8, helper, 4
	s_add_u32 s6, s6, s8
	s_swappc_b64 s[10:11], s[6:7]
	s_endpgm
helper:
	s_setpc_b64 s[10:11]
	.size k, .-k
	.rodata
	.amdhsa_kernel k
		.amdhsa_next_free_vgpr base+4
		.amdhsa_accum_offset 16
	.end_amdhsa_kernel
