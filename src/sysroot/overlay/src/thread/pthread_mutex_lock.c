/* A plain mutex records its holder, so that the emulator's report of a deadlock can say who waits for whom.
   musl looks only at whether such a lock word is zero, at its sign, and at the bit of EBUSY. */
#include "pthread_impl.h"

int __pthread_mutex_lock(pthread_mutex_t *mutex) {
    if ((mutex->_m_type & 15) != PTHREAD_MUTEX_NORMAL)
        return __pthread_mutex_timedlock(mutex, 0);
    int held = __pthread_self()->tid << 5 | EBUSY;
    if (a_cas(&mutex->_m_lock, 0, held) == 0)
        return 0;
    int error = __pthread_mutex_timedlock(mutex, 0);
    if (!error)
        a_or(&mutex->_m_lock, held);
    return error;
}

weak_alias(__pthread_mutex_lock, pthread_mutex_lock);
