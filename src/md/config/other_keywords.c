/* The keywords that set nothing here, and the search for what a misspelt one may have meant. */
#include "md/base/failure.h"
#include "md/config/keywords.h"

#include <stdlib.h>
#include <string.h>

#define OFF "off no false 0 0.0"

/* In NAMD these change the speed, or the results within rounding and rigidTolerance, or nothing. */
static const char tuning[] =
    "twoAwayX twoAwayY twoAwayZ maxPatches minAtomsPerPatch hgroupCutoff ldBalancer ldbStrategy "
    "ldbPeriod lastLdbStep hybridGroupSize ldbBackgroundScaling ldbPMEBackgroundScaling "
    "ldbHomeBackgroundScaling ldbRelativeGrainsize ldbUnloadPME ldbUnloadZero ldbUnloadOne "
    "ldbUnloadOutputPEs noPatchesOnZero noPatchesOnOne noPatchesOnOutputPEs maxSelfPart "
    "maxPairPart numAtomsSelf numAtomsPair useCkLoop proxySendSpanningTree proxyRecvSpanningTree "
    "useBarrier shiftIOToOne usePairlists pairlistMinProcs pairlistShrink pairlistGrow "
    "pairlistTrigger outputPairlists PMEBarrier PMEMinSlices PMEMinPoints PMEPencilsX "
    "PMEPencilsY PMEPencilsZ PMEPencilsYLayout PMEPencilsXLayout PMESendOrder PMEOffload "
    "usePMECUDA usePMEGPU useCUDA2 useCUDAdisable bondedCUDA bondedGPU GPUAtomMigration "
    "DeviceMigration GPUForceTable CUDAForceTable SOAintegrate useAVXTiles FFTWEstimate "
    "FFTWPatient FFTWUseWisdom FFTWWisdomFile useSettle minTinyStep minBabyStep outputCudaTiming "
    "oldParmReader obsolete outputPatchDetails staticAtomAssignment replicaUniformPatchGrids "
    "movingAverageWindowSize TimerBinWidth beginEventPatchID endEventPatchID beginEventStep "
    "endEventStep mshake lincs UpdateAtomMap auxFile numinputprocs numoutputprocs "
    "numoutputwriters computeMapFile storeComputeMap loadComputeMap useDPME printBadContacts "
    "traceStartStep numTraceSteps papiMeasure papiMeasureStartStep numPapiMeasureSteps "
    "outputMaps benchTimestep simulatedPEs simulatedNodeSize disableTopology verboseTopology "
    "mallocTest printExclusions proxyTreeBranchFactor statsOn numAtomsSelf2 numAtomsPair2 "
    "emptyPatchLoad maxExclusionFlags ignoreMass mic_unloadMICPEs mic_singleKernel "
    "mic_deviceThreshold mic_hostSplit mic_numParts_self_p1 mic_numParts_pair_p1 "
    "mic_numParts_pair_p2";

static const struct feature {
    const char *switches;
    const char *what;
    const char *off;
    const char *companions;
} features[] = {
    {"IMDon", "interactive molecular dynamics (IMD)", OFF,
     "IMDport IMDfreq IMDwait IMDignore IMDignoreForces"},
    {"GBIS GBISSer SASA", "implicit solvent (GBIS)", OFF,
     "solventDielectric intrinsicRadiusOffset ionConcentration GBISDelta GBISBeta GBISGamma "
     "alphaCutoff alphaMax fsMax surfaceTension"},
    {"drude", "the Drude force field", OFF,
     "drudeTemp drudeDamping drudeNbtholeCut drudeHardWall drudeBondLen drudeBondConst"},
    {"TMD", "targeted molecular dynamics", OFF,
     "TMDk TMDFile TMDDiffRMSD TMDFile2 TMDOutputFreq TMDLastStep TMDFirstStep TMDInitialRMSD "
     "TMDFinalRMSD"},
    {"MSM", "multilevel summation (MSM)", OFF,
     "MSMQuality MSMApprox MSMSplit MSMLevels MSMGridSpacing MSMPadding MSMxmin MSMxmax MSMymin "
     "MSMymax MSMzmin MSMzmax MSMBlockSizeX MSMBlockSizeY MSMBlockSizeZ MsmSerial"},
    {"FMA FMM FullDirect", "long-range electrostatics other than PME", OFF,
     "FMALevels FMAMp FMAFFT FMAFFTBlock fmaTheta FMMLevels FMMPadding"},
    {"LJPME", "Lennard-Jones forces by PME", OFF,
     "LJPMETolerance LJPMEInterpOrder LJPMEGridSpacing LJPMEGridSizeX LJPMEGridSizeY "
     "LJPMEGridSizeZ"},
    {"limitdist", "softened forces at short range", "0 0.0", ""},
    {"nonbondedScaling", "scaled nonbonded forces", "1 1.0", ""},
    {"martiniSwitching cosAngles", "the Martini force field", OFF, "martiniDielAllow"},
    {"gromacs GromacsPair", "GROMACS input files", OFF, "grotopfile grocoorfile"},
    {"GoForcesOn", "Go models", OFF, "GoParameters GoCoordinates GoMethod"},
    {"tabulatedEnergies", "tabulated pair energies", OFF, "tabulatedEnergiesFile tableInterpType"},
    {"hbonds", "explicit hydrogen bonds", OFF,
     "hbAntecedents hbAAexp hbHAexp hbDistAexp hbDistRexp hbCutoffAngle hbOnAngle hbOffAngle "
     "hbCutoffDist hbOnDist hbOffDist"},
    {"gridForce mGridForce", "grid forces", OFF,
     "mgridforcevolts mgridforcescale mgridforcefile mgridforcecol mgridforcechargecol "
     "mgridforcepotfile mgridforcecont1 mgridforcecont2 mgridforcecont3 mgridforcevoff "
     "mgridforcelite mgridforcechecksize gridforcevolts gridforcescale gridforcefile "
     "gridforcecol gridforcechargecol gridforcepotfile gridforcecont1 gridforcecont2 "
     "gridforcecont3 gridforcevoff gridforcelite gridforcechecksize"},
    {"groupRestraints", "restraints on groups", OFF,
     "groupResCenter groupResK groupResExp groupResUseMagnitude group1File group1List "
     "group1RefPos group2File group2List groupResX groupResY groupResZ"},
    {"sphericalConstraints", "restraints to spheres", OFF, "sphericalConstrCenter"},
    {"symmetryRestraints", "symmetry restraints", OFF,
     "symmetryk symmetrykfile symmetryScaleForces symmetryFile symmetryMatrixFile "
     "symmetryLastStep symmetryFirstStep symmetryLastFullStep symmetryFirstFullStep"},
    {"consAtomListFile fixedAtomListFile binrefcoords",
     "the files of NAMD's memory-optimized build", "", ""},
    {"useCompressedPsf genCompressedPsf usePluginIO", "compressed and plug-in structure files", OFF,
     ""},
    {"movDragOn rotDragOn", "dragged atoms", OFF,
     "movDragFile movDragCol movDragGlobVel movDragVelFile rotDragFile rotDragCol "
     "rotDragAxisFile rotDragPivotFile rotDragGlobVel rotDragVelFile rotDragVelCol"},
    {"consTorqueOn", "constant torques", OFF,
     "consTorqueFile consTorqueCol consTorqueAxisFile consTorquePivotFile consTorqueGlobVal "
     "consTorqueValFile consTorqueValCol"},
    {"stirOn", "stirring", OFF,
     "stirFilename stirredAtomsCol stirStartingTheta stirK stirVel stirAxis stirPivot"},
    {"extForces", "forces from another program", OFF,
     "extForcesCommand extCoordFilename extForceFilename"},
    {"miscForces", "forces compiled into NAMD", OFF, "miscForcesScript"},
    {"freeEnergy", "conformational free energies", OFF, "freeEnergyConfig"},
    {"alch", "alchemical free energies", OFF,
     "alchLambda singleTopology sdBondScaling alchFile alchCol unperturbedBondFile alchOutFreq "
     "alchOutFile alchVdwShiftCoeff alchWCA alchElecLambdaStart alchVdwLambdaEnd "
     "alchRepLambdaEnd alchBondLambdaEnd alchDecouple alchBondDecouple alchType alchLambda2 "
     "alchLambdaIDWS alchLambdaFreq alchSwitchType alchEquilSteps alchEnsembleAvg"},
    {"les", "locally enhanced sampling", OFF,
     "lesFactor lesFile lesCol lesReduceTemp lesReduceMass"},
    {"accelMD", "accelerated molecular dynamics", OFF,
     "accelMDFirstStep accelMDLastStep accelMDOutFreq accelMDdihe accelMDDebugOn accelMDE "
     "accelMDalpha accelMDdual accelMDTE accelMDTalpha accelMDG accelMDGiE accelMDGcMDSteps "
     "accelMDGEquiSteps accelMDGcMDPrepSteps accelMDGEquiPrepSteps accelMDGStatWindow "
     "accelMDGSigma0P accelMDGSigma0D accelMDGRestart accelMDGRestartFile accelMDGresetVaftercmd"},
    {"adaptTempMD", "adaptive tempering", OFF,
     "adaptTempFirstStep adaptTempLastStep adaptTempOutFreq adaptTempFreq adaptTempDebug "
     "adaptTempTmin adaptTempTmax adaptTempBins adaptTempDt adaptTempAutoDt adaptTempCgamma "
     "adaptTempLangevin adaptTempRescaling adaptTempInFile adaptTempRestartFile "
     "adaptTempRestartFreq adaptTempRandom"},
    {"soluteScaling", "solute scaling", OFF,
     "soluteScalingFactor soluteScalingFactorCharge soluteScalingFactorVdw soluteScalingFile "
     "soluteScalingCol soluteScalingAll"},
    {"qmForces openatom", "QM/MM", OFF,
     "QMSoftware QMExecPath QMChargeMode QMColumn QMBaseDir QMConfigLine QMParamPDB QMPrepProc "
     "QMSecProc QMCharge QMChargeFromPSF QMMult QMLinkElement QMReplaceAll QMPCStride "
     "QMNoPntChrg QMElecEmbed QMVdWParams QMBondGuess QMBondColumn QMBondDist QMBondValueType "
     "QMBondScheme QMenergyStride QMOutStride QMPositionOutStride QMSimsPerNode QMSwitching "
     "QMSwitchingType QMPointChargeScheme QMCustomPCSelection QMCustomPCFile QMLiveSolventSel "
     "QMLSSFreq QMLSSResname QMLSSMode QMLSSRef QMCSMD QMCSMDFile openatomDriverFile "
     "openatomPhysicsFile openatomPdbFile openatomCol"},
    {"loweAndersen", "the Lowe-Andersen thermostat", OFF,
     "loweAndersenTemp loweAndersenRate loweAndersenCutoff"},
    {"stochRescaleHeat", "the thermostat's heat and work in the log", OFF, ""},
    {"BerendsenPressure monteCarloPressure multigrator", "barostats other than the Langevin piston",
     OFF,
     "MonteCarloPressureTarget MonteCarloTemp MonteCarloAcceptanceRate MonteCarloMaxVolume "
     "MonteCarloAdjustmentFreq MonteCarloPressureFreq BerendsenPressureTarget "
     "BerendsenPressureCompressibility BerendsenPressureRelaxationTime BerendsenPressureFreq "
     "MultigratorPressureTarget MultigratorTemperatureTarget MultigratorPressureFreq "
     "MultigratorPressureRelaxationTime MultigratorTemperatureRelaxationTime "
     "MultigratorTemperatureFreq MultigratorNoseHooverChainLength"},
    {"langevinPistonBarrier", "a piston that lags a step behind the pressure", "on yes true 1", ""},
    {"excludeFromPressure", "leaving atoms out of the pressure", OFF,
     "excludeFromPressureFile excludeFromPressureCol"},
    {"zeroMomentumAlt", "taking the same momentum from each atom", OFF, ""},
    {"MTSAlgorithm", "slow forces that are not impulses", "impulse verletI", ""},
    {"molly", "the mollified impulse method", OFF, "mollyTolerance mollyIterations"},
    {"dihedral globalTest", "dynamics in torsion angles", OFF, "COLD COLDTemp COLDRate"},
    {"velocityQuenching maximumMove", "velocity quenching", OFF, ""},
    {"pressureProfile", "pressure profiles", OFF,
     "pressureprofileslabs pressureprofilefreq pressureProfileAtomTypes "
     "pressureProfileAtomTypesFile pressureProfileAtomTypesCol pressureProfileEwald "
     "pressureProfileEwaldX pressureProfileEwaldY pressureProfileEwaldZ"},
    {"pairInteraction", "pair interaction analysis", OFF,
     "pairInteractionFile pairInteractionCol pairInteractionGroup1 pairInteractionGroup2 "
     "pairInteractionSelf"},
    {"forceDCDfreq", "trajectories of forces", OFF, "forceDCDfile"},
    {"restartSaveDCD", "a trajectory file for each restart", OFF, ""},
    {"benchmarkTime", "a limit to the time of a run", "0", ""},
    {"test commOnly simulateInitialMapping", "NAMD's own tests", OFF, ""},
};

enum { FEATURE_COUNT = sizeof features / sizeof *features };

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

int word_index(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (int index = 0; *list; list = next_word(list), index++)
        if (strcspn(list, " ") == length && strncasecmp(list, word, length) == 0)
            return index;
    return -1;
}

bool keyword_is_idle(const char *name)
{
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (word_index(features[i].companions, name) >= 0)
            return true;
    return word_index(tuning, name) >= 0;
}

const char *keyword_feature(const char *name, const char **off)
{
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (word_index(features[i].switches, name) >= 0) {
            *off = features[i].off;
            return features[i].what;
        }
    return NULL;
}

enum { LONGEST_NAME = 40 };

/* The fewest insertions, deletions, changes and swaps of neighbours that make `a` into `b`. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int least = i + j;
            if (i > 0 && j > 0) {
                least = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                least = cost[i - 1][j] < least ? cost[i - 1][j] + 1 : least;
                least = cost[i][j - 1] < least ? cost[i][j - 1] + 1 : least;
            }
            if (i > 1 && j > 1 && strncasecmp(a + i - 1, b + j - 2, 1) == 0 &&
                strncasecmp(a + i - 2, b + j - 1, 1) == 0 && cost[i - 2][j - 2] < least)
                least = cost[i - 2][j - 2] + 1;
            cost[i][j] = least;
        }
    return cost[a_length][b_length];
}

struct guess {
    const char *word;
    int length, distance;
};

static void improve(struct guess *guess, const char *name, const char *list)
{
    for (; *list; list = next_word(list)) {
        int length = strcspn(list, " "), name_length = strnlen(name, LONGEST_NAME);
        if (abs(length - name_length) >= guess->distance)
            continue;
        int distance = edit_distance(name, name_length, list, length);
        if (distance < guess->distance)
            *guess = (struct guess){list, length, distance};
    }
}

bool keyword_fail_unknown(const char *prefix, const char *name, const char *others)
{
    if (strstr(name, "\xc2\xa0"))
        return fail("'%.80s' has a no-break space. Replace it with a plain one.", name);
    struct guess guess = {.distance = 2 + strnlen(name, LONGEST_NAME) / 4};
    for (int i = 0; i < keyword_count; i++)
        improve(&guess, name, keywords[i].name);
    improve(&guess, name, others);
    improve(&guess, name, tuning);
    for (int i = 0; i < FEATURE_COUNT; i++) {
        improve(&guess, name, features[i].switches);
        improve(&guess, name, features[i].companions);
    }
    const char *kind = *prefix ? "option" : "keyword";
    if (!guess.word)
        return fail("unknown %s '%s%.80s'. See wraith-md --%s.", kind, prefix, name,
                    *prefix ? "help" : "keywords");
    return fail("unknown %s '%s%.80s'. Did you mean '%s%.*s'?", kind, prefix, name, prefix,
                guess.length, guess.word);
}
