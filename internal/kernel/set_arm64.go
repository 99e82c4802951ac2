package kernel

func assemblySets() []set { return []set{neon} }
