# Has an interrupt forced into a long product, as repeated Ctrl-C does, and then multiplies again.
using LinearAlgebra

function main()
    a, c, small = ones(4000, 4000), zeros(4000, 4000), ones(Float32, 200, 200)
    signals = "sleep 0.5; for i in 1 2 3 4 5 6 7 8; do kill -INT $(getpid()); sleep 0.02; done"

    Base.exit_on_sigint(false)
    try
        run(`sh -c $signals`; wait=false)
        while true
            mul!(c, a, a)
        end
    catch caught
        Base.sigatomic_begin()
        Core.println(typeof(caught))
    end
    @ccall sleep(2::Cuint)::Cuint
    GC.@preserve a c Core.println((small * small)[1] == 200)
    Core.print(unsafe_string(@ccall blasd_summary()::Cstring))
    @ccall _exit(0::Cint)::Cvoid # before the interrupts that are still pending
end

main()
