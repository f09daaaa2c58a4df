// RUN: %stinkytofu-opt --arch gfx1250 %s --StinkyRemoveWaitCntPass --StinkyWaitCntInsertionPass --emit-asm | FileCheck %s
// VERIFY: waits
//
// The handshake on a partial tile, inside the loop whose waits the tool rewrites. Neither flag
// operation is an atomic, so only the input's own drains say that they must not be replayed.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
    .text
    .type flags_inside,@function
flags_inside:
    // CHECK: buffer_store_b128
    // CHECK: s_wait_xcnt 0
    // CHECK-NEXT: buffer_store_b32
    // CHECK: s_wait_xcnt 0
    // CHECK-NEXT: buffer_load_b32
    v_mov_b32 v1, 1
label_Loop:
    buffer_store_b128 v[8:11], v0, s[4:7], null offen
    s_wait_storecnt 0 // tile wait
    buffer_load_b128 v[12:15], v0, s[16:19], null offen
    s_wait_xcnt 0 // release drain
    buffer_store_b32 v1, off, s[8:11], s12 scope:SCOPE_DEV
    s_wait_xcnt 0 // acquire drain
    buffer_load_b32 v2, off, s[8:11], s13 scope:SCOPE_DEV
    s_wait_loadcnt 0
    v_add_f32 v8, v8, v12
    v_readfirstlane_b32 s14, v2
    s_cmp_eq_u32 s14, 0
    s_cbranch_scc1 label_Loop
    s_endpgm
