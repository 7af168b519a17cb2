// Has flags of its own, which the precompiled header was not made with.
