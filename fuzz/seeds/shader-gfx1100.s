; gfx1100
ps:
	lds_param_load v0, attr1.y wait_vdst:15
	image_sample v[0:3], [v4, v6], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
	tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_FLOAT]
	v_cmp_lt_f32 vcc, lit(0x3f000000), v1
	v_mov_b32 v1, v2 dpp8:[7,6,5,4,3,2,1,0]
	s_getreg_b32 s0, {id: 1, offset: 2, size: 3}
	;;#ASMSTART
	.long 0x12345678
	;;#ASMEND
	exp mrt0, v0, v1, off, off done
	; return to shader part epilog
