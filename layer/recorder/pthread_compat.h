/* Include this instead of <pthread.h>. The layer runs on whatever glibc the game has, which in
 * Steam's container can be 2.31. Later ones moved these functions from libpthread into libc, and
 * gave them new symbol versions for the same code. */
#pragma once

#include <pthread.h>

/* A sanitizer intercepts only the current versions. */
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#if defined(__x86_64__) && !defined(__ILP32__)
#define GLIBC_FIRST "2.2.5"
#define GLIBC_FIRST_CREATE GLIBC_FIRST
#elif defined(__i386__)
#define GLIBC_FIRST "2.0"
#define GLIBC_FIRST_CREATE "2.1"
#elif defined(__aarch64__)
#define GLIBC_FIRST "2.17"
#define GLIBC_FIRST_CREATE GLIBC_FIRST
#endif

#endif

#ifdef GLIBC_FIRST
#define USE_GLIBC_VERSION(name, version) __asm__(".symver " #name "," #name "@GLIBC_" version)
USE_GLIBC_VERSION(pthread_cond_clockwait, "2.30");
USE_GLIBC_VERSION(pthread_create, GLIBC_FIRST_CREATE);
USE_GLIBC_VERSION(pthread_detach, GLIBC_FIRST);
USE_GLIBC_VERSION(pthread_getspecific, GLIBC_FIRST);
USE_GLIBC_VERSION(pthread_key_create, GLIBC_FIRST);
USE_GLIBC_VERSION(pthread_mutex_trylock, GLIBC_FIRST);
USE_GLIBC_VERSION(pthread_setspecific, GLIBC_FIRST);
USE_GLIBC_VERSION(pthread_sigmask, GLIBC_FIRST);
#endif
