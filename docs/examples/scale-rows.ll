; Multiplies two tiles, then scales half of the result by a factor that came through LDS.

@factors = addrspace(3) global [64 x <2 x float>] poison

define amdgpu_kernel void @scale_rows(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %lane
  %mine = load <2 x float>, ptr addrspace(1) %from
  %slot = getelementptr <2 x float>, ptr addrspace(3) @factors, i32 %lane
  store <2 x float> %mine, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = xor i32 %lane, 1
  %other.slot = getelementptr <2 x float>, ptr addrspace(3) @factors, i32 %other
  %theirs = load <2 x float>, ptr addrspace(3) %other.slot

  %tile = bitcast <2 x float> %mine to <4 x half>
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %tile, <4 x half> %tile, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %rows = shufflevector <4 x float> %product, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %factor = shufflevector <2 x float> %theirs, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %scaled = fmul <2 x float> %rows, %factor
  %to = getelementptr <2 x float>, ptr addrspace(1) %out, i32 %lane
  store <2 x float> %scaled, ptr addrspace(1) %to
  ret void
}
