inline __device__ int gain = 1;

void *second_user() { return &gain; }
