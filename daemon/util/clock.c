#include "daemon/util/clock.h"

#include <math.h>
#include <pthread.h>

#include "protocol/util/util.h"

double running_seconds(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double last_reading, total;
    double time, seconds;

    pthread_mutex_lock(&lock);
    time = now();
    total += fmin(time - last_reading, LONGEST_GAP_SECONDS);
    last_reading = time;
    seconds = total;
    pthread_mutex_unlock(&lock);
    return seconds;
}
