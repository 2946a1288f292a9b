// As much of MPI as the manual's programs use, with fewer arguments.
#pragma once

extern "C" void MPI_Comm_rank(int* rank);
extern "C" void MPI_Irecv(void* buffer);
