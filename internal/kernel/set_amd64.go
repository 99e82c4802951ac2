package kernel

import "golang.org/x/sys/cpu"

func assemblySets() []set {
	var sets []set
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, avx2)
	}
	// AVX-512 comes second, and so only on request, until its tests have passed on a processor that has it.
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, avx512)
	}
	return sets
}
