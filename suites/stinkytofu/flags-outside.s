// RUN: %stinkytofu-opt --arch gfx1250 %s --StinkyRemoveWaitCntPass --StinkyWaitCntInsertionPass --emit-asm | FileCheck %s
// VERIFY: waits
//
// The same handshake in the epilogue, after the loop. A tool that widens its region must keep these
// drains too.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
    .text
    .type flags_outside,@function
flags_outside:
    // CHECK: buffer_store_b64
    // CHECK: buffer_load_b32
    // CHECK: s_wait_xcnt 0
    // CHECK-NEXT: buffer_store_b32
    // CHECK: s_wait_xcnt 0
    // CHECK-NEXT: buffer_load_b32
    v_mov_b32 v1, 1
label_Loop:
    buffer_load_b32 v12, v0, s[16:19], s15 offen
    buffer_load_b32 v13, v0, s[16:19], s15 offen offset:4
    s_wait_loadcnt 0 // operand wait
    v_add_f32 v8, v8, v12
    v_add_f32 v9, v9, v13
    s_sub_u32 s15, s15, 8
    s_cbranch_scc0 label_Loop
label_Epilogue:
    s_wait_xcnt 0 // idle drain
    buffer_store_b64 v[8:9], v0, s[4:7], null offen
    s_wait_storecnt 0 // tile wait
    buffer_load_b32 v14, v0, s[20:23], null offen
    s_wait_xcnt 0 // release drain
    buffer_store_b32 v1, off, s[8:11], s12 scope:SCOPE_DEV
    s_wait_xcnt 0 // acquire drain
    buffer_load_b32 v2, off, s[8:11], s13 scope:SCOPE_DEV
    s_wait_loadcnt 0
    v_add_nc_u32 v2, v2, v14
    s_endpgm
