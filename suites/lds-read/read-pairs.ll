; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O0 %s -o - | FileCheck --check-prefixes=CHECK,O0 %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O3 %s -o - | FileCheck --check-prefixes=CHECK,O3 %s
; VERIFY: hazards, waits
;
; Two floats that lie side by side in LDS come in one ds_read_b64, and two that lie a stride apart
; in one ds_read2_b32. Either must be waited for before its result is used. Nothing is merged at
; -O0, so there a strided pair stays two reads.

define float @contiguous(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}contiguous:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read_b64 v[{{[0-9:]+}}], v{{[0-9]+}}{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 1
  %pair = load <2 x float>, ptr addrspace(3) %tile, align 8
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %difference = fsub float %x, %y
  ret float %difference
}

define float @contiguous_at_offset(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}contiguous_at_offset:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read_b64 v[{{[0-9:]+}}], v{{[0-9]+}} offset:520{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 1
  %at = getelementptr inbounds i8, ptr addrspace(3) %tile, i32 520
  %pair = load <2 x float>, ptr addrspace(3) %at, align 8
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %difference = fsub float %x, %y
  ret float %difference
}

define float @contiguous_at_last_offset(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}contiguous_at_last_offset:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read_b64 v[{{[0-9:]+}}], v{{[0-9]+}} offset:65528{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 1
  %at = getelementptr inbounds i8, ptr addrspace(3) %tile, i32 65528
  %pair = load <2 x float>, ptr addrspace(3) %at, align 8
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %difference = fsub float %x, %y
  ret float %difference
}

; A 64-bit read needs 8-byte alignment.
define float @contiguous_underaligned(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}contiguous_underaligned:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read2_b32 v[{{[0-9:]+}}], v{{[0-9]+}} offset1:1{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 1
  %pair = load <2 x float>, ptr addrspace(3) %tile, align 4
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %difference = fsub float %x, %y
  ret float %difference
}

define float @strided(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}strided:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:128{{$}}
; O3: ds_read2_b32 v[{{[0-9:]+}}], v{{[0-9]+}} offset1:32{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT(O0): count("DS_READ*") == 2
; ASSERT(O3): count("DS_READ*") == 1
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 32
  %x = load float, ptr addrspace(3) %tile, align 4
  %y = load float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

define float @strided_at_last_offset(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}strided_at_last_offset:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:1020{{$}}
; O3: ds_read2_b32 v[{{[0-9:]+}}], v{{[0-9]+}} offset1:255{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT(O0): count("DS_READ*") == 2
; ASSERT(O3): count("DS_READ*") == 1
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 255
  %x = load float, ptr addrspace(3) %tile, align 4
  %y = load float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

; Past 255 elements, only a multiple of 64 can be encoded.
define float @strided_by_rows(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}strided_by_rows:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:1280{{$}}
; O3: ds_read2st64_b32 v[{{[0-9:]+}}], v{{[0-9]+}} offset1:5{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT(O0): count("DS_READ*") == 2
; ASSERT(O3): count("DS_READ*") == 1
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 320
  %x = load float, ptr addrspace(3) %tile, align 4
  %y = load float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

define float @strided_out_of_reach(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}strided_out_of_reach:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; CHECK: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:1028{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 2
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 257
  %x = load float, ptr addrspace(3) %tile, align 4
  %y = load float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

define float @strided_volatile(ptr addrspace(3) %tile) {
; CHECK-LABEL: {{^}}strided_volatile:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; CHECK: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:128{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 2
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 32
  %x = load volatile float, ptr addrspace(3) %tile, align 4
  %y = load volatile float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

; What another wave wrote: the store must land before the barrier.
define float @contiguous_after_barrier(ptr addrspace(3) %tile, ptr addrspace(3) %mine, float %value) {
; CHECK-LABEL: {{^}}contiguous_after_barrier:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_write_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK-NEXT: s_barrier
; CHECK: ds_read_b64 v[{{[0-9:]+}}], v{{[0-9]+}}{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT: count("DS_READ*") == 1
  store float %value, ptr addrspace(3) %mine, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %pair = load <2 x float>, ptr addrspace(3) %tile, align 8
  %x = extractelement <2 x float> %pair, i32 0
  %y = extractelement <2 x float> %pair, i32 1
  %difference = fsub float %x, %y
  ret float %difference
}

define float @strided_after_barrier(ptr addrspace(3) %tile, ptr addrspace(3) %mine, float %value) {
; CHECK-LABEL: {{^}}strided_after_barrier:
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: ds_write_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK-NEXT: s_barrier
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}}{{$}}
; O0: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+}} offset:128{{$}}
; O3: ds_read2_b32 v[{{[0-9:]+}}], v{{[0-9]+}} offset1:32{{$}}
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_sub_f32
; ASSERT(O0): count("DS_READ*") == 2
; ASSERT(O3): count("DS_READ*") == 1
  store float %value, ptr addrspace(3) %mine, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %far = getelementptr inbounds float, ptr addrspace(3) %tile, i32 32
  %x = load float, ptr addrspace(3) %tile, align 4
  %y = load float, ptr addrspace(3) %far, align 4
  %difference = fsub float %x, %y
  ret float %difference
}

declare void @llvm.amdgcn.s.barrier()
